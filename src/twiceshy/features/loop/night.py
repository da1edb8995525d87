"""One nightly run: picks the themes that qualify, drafts a change and opens a pull request."""

import sqlite3
from dataclasses import dataclass, field

from msgspec.structs import replace

from twiceshy.core.config import Config
from twiceshy.core.language import Wording
from twiceshy.features.loop import denylist, drafts, github, ledger, pull_requests, queries
from twiceshy.features.loop.clone import Clone
from twiceshy.features.loop.drafts import Addition, Drafter
from twiceshy.features.loop.gate import Gate, Outgoing
from twiceshy.features.loop.github import GitHub
from twiceshy.features.loop.ledger import Theme
from twiceshy.features.loop.notifications import Notifier
from twiceshy.features.loop.origin import Origin
from twiceshy.features.loop.queries import Entry, State
from twiceshy.features.loop.rule_writer import as_rule, is_same
from twiceshy.features.loop.wording import Worder
from twiceshy.lessons.excluded import stopped_lessons
from twiceshy.safety.redact import Redactor
from twiceshy.store.database import transaction


@dataclass
class Night:
    outgoing: Outgoing | None = None
    url: str = ""
    stopped: dict[str, Wording] = field(default_factory=dict)  # by lesson


def run(
    db: sqlite3.Connection, config: Config, clone: Clone, worder: Worder, notifier: Notifier | None
) -> Night:
    """Draft, check and push one change, and open its pull request.

    With no notifier it is a dry run, and `db` must be a copy. The clone must be freshly fetched.
    """
    hub = github.of(clone.origin)
    pull_requests.follow(db, clone, hub)
    listed = denylist.load(config.loop_denylist, clone.origin)
    gate = Gate(listed, Redactor(config.redact_patterns), clone)
    night = Night(url=pull_requests.finish(db, clone, hub, notifier) if notifier else "")
    additions = _draft(db, config, clone, hub, gate, worder, night)
    if not additions:
        return night
    night.outgoing = outgoing = drafts.outgoing(additions)
    if notifier:
        with transaction(db):
            for one in additions:
                entry = Entry(one.theme.entry.lesson, State.PUSHING, one.skill, one.wording)
                queries.save(db, replace(entry, branch=outgoing.branch))
        files = {change.path: change.data for change in outgoing.changes}
        clone.push(outgoing.branch, files, outgoing.message)
        night.url = pull_requests.finish(db, clone, hub, notifier)
    return night


def _draft(
    db: sqlite3.Connection,
    config: Config,
    clone: Clone,
    hub: GitHub | None,
    gate: Gate,
    worder: Worder,
    night: Night,
) -> list[Addition]:
    """Return the additions to propose, and note why each other due theme must wait.

    Each is put through the gate with those accepted before it, so a blocked one holds up no other.
    """
    every = ledger.every(db)
    due = [one for one in every if one.entry.state is State.WATCHING and one.qualifies]
    stopped = stopped_lessons(db, config.exclude_projects)
    due = [one for one in due if one.lesson.id not in stopped]
    if not due:
        return []
    open_branches = list(pull_requests.branches(db, State.PUSHING, State.PROPOSED))
    drafter = Drafter(db, clone, open_branches, worder)
    exposure = why_exposed(config, clone.origin, hub)
    taken = [one for one in every if one.entry.state is not State.WATCHING]
    additions: list[Addition] = []
    for theme in due:
        id, note = theme.lesson.id, Wording()
        if skill := drafter.saying(as_rule(theme.rule)):
            note = Wording(f"{skill.file} says this already.", f"{skill.file} 中已有这条规则。")
        elif twin := _twin(theme, taken):
            note = Wording(f"It says the same as {twin}.", f"它与 {twin} 说的是同一件事。")
        elif exposure:
            note = night.stopped[id] = exposure
        elif isinstance(drafted := drafter.addition(theme, additions), Wording):
            note = drafted
        elif objection := gate.objection(drafts.outgoing([*additions, drafted])):
            note = night.stopped[id] = Wording(
                f"The gate stopped it: {objection.en}. Reword it with `twiceshy edit {id}`.",
                f"它被关卡拦下了：{objection.zh}。可用 `twiceshy edit {id}` 改写。",
            )
        else:
            additions.append(drafted)
            taken.append(theme)
        queries.save(db, replace(theme.entry, note=note))
    return additions


def why_exposed(config: Config, origin: Origin, hub: GitHub | None) -> Wording | None:
    """Return why rules must not be pushed to this repository, or None if they may be.

    The rules are the user's own words, so when in doubt they stay on this machine.
    """
    if config.loop_allow_public or origin.is_local or (hub and hub.is_private()):
        return None
    allow = "`twiceshy config set loop.allow_public on`"
    return Wording(
        f"`gh` does not report {origin.shown} as private, and rules are your own words. "
        f"To send them there all the same, run {allow}.",
        f"`gh` 没有报告 {origin.shown} 是私有仓库，而规则是你的原话。"
        f"如果仍要发送到那里，请运行 {allow}。",
    )


def _twin(theme: Theme, others: list[Theme]) -> str:
    """Return the lesson id of another theme that states the same rule, or "".

    The same rule in two projects can stay two lessons, but would make one line in a skill.
    """
    return next((one.lesson.id for one in others if is_same(theme.rule, one.rule)), "")
