import asyncio

import pytest

import lookalike
import lookalike.aio
from tests.pictures import picture


def test_the_asyncio_client_gives_the_same_answers(server_address, families):
    async def run():
        async with lookalike.aio.connect(server_address) as client:
            collection = await client.collection(families.name)
            together = await asyncio.gather(collection.search("coarse"), collection.search(like="red/0"))
            streamed = [
                hits async for hits in collection.search_many(["coarse", lookalike.Query(like="red/0")])
            ]
            with pytest.raises(lookalike.QueryError):
                await collection.search("medium")
            return together, streamed

    together, streamed = asyncio.run(run())
    assert together == streamed == [families.search("coarse"), families.search(like="red/0")]


def test_the_asyncio_client_adds_and_refines(server_address, collection, tmp_path):
    for seed in range(40):
        (tmp_path / f"{seed}.png").write_bytes(picture(seed))

    async def run():
        async with lookalike.aio.connect(server_address) as client:
            photos = await client.collection(collection.name)
            assert (await photos.add_folder(tmp_path)).added == await photos.count() == 40
            session = await photos.start_session(image=tmp_path / "3.png", limit=5)
            async with session.stream():
                await session.feedback(["3.png"])
                await session.feedback()
                await session.undo()
            assert (session.round, session.relevant) == (2, ["3.png"])
            await session.delete()

    asyncio.run(run())
