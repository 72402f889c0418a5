"""What the command tells each process of the job, in one environment variable."""

import json
from typing import NamedTuple

VARIABLE = "RNGCHECK_TRACE"


class Settings(NamedTuple):
    folder: str
    run: str = ""
    """The name of the command's own file in that folder."""
    samples: str = ""
    """Where to keep what an audit of the ops needs."""
    gpu: tuple[int, ...] = ()
    """The SMs, and the threads of each, that random ops are to launch with."""

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @staticmethod
    def decode(text: str) -> "Settings":
        members = json.loads(text)
        return Settings(**members | {"gpu": tuple(members.get("gpu", ()))})
