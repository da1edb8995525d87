"""The fields that every finding takes from its event."""

from typing import TypedDict

from twiceshy.core.events import Event


class Sighting(TypedDict):
    host: str
    session: str
    call_id: str
    at: float
    project: str


def seen_in(event: Event, project: str) -> Sighting:
    origin = event.origin
    return Sighting(
        host=origin.host, session=origin.session, call_id=event.id, at=event.at, project=project
    )
