import random

import pytest

from twiceshy.detect import plain_commands, shell

PIECES = [*"a1./:@+,*~-=_#$(){}<>\\\n!é", " ", " ", "''", "'a b'", '" "', '"a\\|b"', '"\\""', " in"]
PROGRAMS = "git git git git ./run npm export if A=1 time 2 [".split()
ENDINGS = ["", "", " 2>&1", " 2>/dev/null", " >/dev/null 2>&1", " > out"]
JOINTS = [" && ", " | ", " | ", "|", "; ", " || ", " & "]


def line_from(pick):
    def command():
        pieces = PIECES if pick.random() < 0.3 else PIECES[:13]
        rest = "".join(pick.choices(pieces, k=pick.randint(0, 4)))
        return f"{pick.choice(PROGRAMS[: pick.choice([6, 99])])} {rest}{pick.choice(ENDINGS)}"

    return "".join(command() + pick.choice(JOINTS) for _ in range(pick.randint(0, 5))) + command()


def test_it_reads_a_line_as_the_grammar_does_or_not_at_all():
    pick, read = random.Random(1), 0
    for line in (line_from(pick) for _ in range(8_000)):
        if (quick := plain_commands.read(line)) is not None:
            assert quick == list(shell._posix(line)), line
            read += 1
    assert read > 1_000


@pytest.mark.parametrize(
    "line", ["go test ./... 2>&1 | tail -5", 'cd api && grep -rn "a\\|b" --include=*.py .']
)
def test_everyday_commands_take_the_quick_way(line):
    assert len(plain_commands.read(line)) == 2


def test_a_long_word_that_it_cannot_read_is_given_up_at_once():
    assert plain_commands.read("a " + "b''" * 6_000 + "$") is None
