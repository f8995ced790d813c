"""Unpack a conda-forge package: `python -m aspectstream.models.papers.parser_download SPEC FOLDER`.

This is a program of its own because rattler's threads can crash an interpreter that is closing.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Client, Gateway, package_streaming

_TIMEOUT = 600


async def download(spec: str, folder: Path) -> None:
    client = Client(timeout=_TIMEOUT)
    gateway = Gateway(cache_dir=folder / "index", client=client)
    [records] = await gateway.query(["conda-forge"], ["noarch"], [spec], recursive=False)
    record = max(records, key=lambda record: record.build_number)
    await package_streaming.download_and_extract(client, record.url, folder, record.sha256)


if __name__ == "__main__":
    asyncio.run(download(sys.argv[1], Path(sys.argv[2])))
    os._exit(0)
