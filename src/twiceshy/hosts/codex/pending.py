"""The state of calls that await a result. It is stored, so it holds ids and offsets, never text."""

from msgspec import Struct


class Call(Struct, array_like=True):
    """A call's row and the rows that answered it, by offset."""

    id: str
    offset: int
    cwd: str
    batch: str
    is_cell: bool
    outputs: list[int] = []
    has_items: bool = False  # items report this cell's commands, so its output must not


class Process(Struct, array_like=True):
    """A command that outlived its call."""

    number: str
    pieces: list[tuple[Call, int]]  # the request that started it, then those that polled it
    interrupted: bool = False
    silent_turns: int = 0


class Pending(Struct):
    batch: str = ""
    open: dict[str, Call] = {}
    waiting: dict[str, Call] = {}  # cells that go on, by the id that `wait` is given
    running: dict[str, Process] = {}
    cells: list[tuple[float, Call]] = []  # the latest, with their times
    reported: dict[str, None] = {}  # from raw rows, in case an item follows
    tools: dict[str, tuple[int, str]] = {}  # the offset and batch of other tools' open calls
    watched: dict[str, int] = {}  # as `hosts.tools` counts them
