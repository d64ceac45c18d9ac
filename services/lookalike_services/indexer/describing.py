"""Has the extractor make just the blocks that pictures lack."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

from lookalike.v1 import extractor_pb2
from lookalike_services.core.layout import Block, Layout
from lookalike_services.runtime.errors import check_layout
from lookalike_services.runtime.peers import Peers


class Order(NamedTuple):
    file: bytes
    blocks: tuple[Block, ...]


async def describe(peers: Peers, orders: Mapping[bytes, Order]) -> dict[bytes, extractor_pb2.Description]:
    """By the same keys. Pictures that lack the same blocks, as most do, go in one request."""
    by_blocks: dict[tuple[Block, ...], list[bytes]] = {}
    for key, order in orders.items():
        by_blocks.setdefault(order.blocks, []).append(key)
    descriptions: dict[bytes, extractor_pb2.Description] = {}
    for blocks, keys in by_blocks.items():
        request = await asyncio.to_thread(_request, Layout.of(blocks), [orders[key].file for key in keys])
        response = await peers.call(request, extractor_pb2.DescribePicturesResponse)
        check_layout(response.layout, Layout.of(blocks).fingerprint, "extractor")
        descriptions.update(zip(keys, response.descriptions, strict=True))
    return descriptions


def _request(layout: Layout, files: list[bytes]) -> extractor_pb2.DescribePicturesRequest:
    request = extractor_pb2.DescribePicturesRequest(layout=layout.text)
    for file in files:
        request.pictures.add(content=file)
    return request
