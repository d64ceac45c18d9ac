"""What the four services have in common."""

import asyncio
import logging
from pathlib import Path
from typing import ClassVar

from lookalike_services.runtime.errors import ServiceError
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.settings import Settings

log = logging.getLogger(__name__)


class Service:
    """A servicer. It has one method for each RPC of its contract, which takes the request alone."""

    calls_on: ClassVar[tuple[str, ...]] = ()
    upkeep_seconds: ClassVar[float] = 60

    def __init__(self, settings: Settings, folder: Path, peers: Peers) -> None:
        self.settings = settings
        self.folder = folder
        self.peers = peers

    async def prepare(self) -> None:
        """Returns once the service is ready for traffic."""

    @property
    def is_ready(self) -> bool:
        """Whether it is still fit for traffic, once prepared."""
        return True

    async def upkeep(self) -> None:
        """Background work, done at intervals."""

    def close(self) -> None:
        """Called once no call is left."""

    async def keep_up(self) -> None:
        while True:
            try:
                await self.upkeep()
            except ServiceError as error:
                log.warning("upkeep must wait: %s", error)
            except Exception:
                log.exception("upkeep failed")
            await asyncio.sleep(self.upkeep_seconds)
