"""Shorten a trigger's signatures to an error class name, such as `@unknown_flag`, and back."""

from msgspec.structs import replace

from twiceshy.core.lessons import Trigger
from twiceshy.detect.catalogue.base import ErrorClass
from twiceshy.detect.catalogue.loading import all_classes
from twiceshy.detect.catalogue.match import error_class_named
from twiceshy.features.team.folder import File

_MARK = "@"


def abridged(trigger: Trigger) -> Trigger:
    same = (one.name for one in all_classes() if _is_of(one, trigger))
    name = next(same, "")
    return replace(trigger, signatures=(_MARK + name,)) if name and trigger.signatures else trigger


def in_full(file: File) -> File:
    if not (file.shared and file.shared.facts.errors):
        return file
    facts = replace(file.shared.facts, errors=tuple(map(_in_full, file.shared.facts.errors)))
    return file._replace(shared=replace(file.shared, facts=facts))


def _in_full(trigger: Trigger) -> Trigger:
    found: list[str] = []
    for one in trigger.signatures:
        known = one.startswith(_MARK) and error_class_named(one.removeprefix(_MARK))
        found += _of(known, trigger) if known else [one]
    return replace(trigger, signatures=tuple(found))


def _is_of(known: ErrorClass, trigger: Trigger) -> bool:
    """Return whether the trigger's signatures are those of this error class.

    Having only one shell's signatures counts too, since a teammate may have another shell.
    """
    own, every = set(trigger.signatures), set(_of(known, trigger))
    return own == every or (len(own) > 1 and own < every)


def _of(known: ErrorClass, trigger: Trigger) -> tuple[str, ...]:
    return known.signatures("" if trigger.needle == known.context else trigger.needle)
