"""Writing a lesson from its evidence: the best fix seen, the words, and whether to tell anyone."""

from collections import Counter

from msgspec.structs import replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Decision, Finding, Fix, Kind, Lesson, Recall, Scope, Status, Tier
from twiceshy.core.text import listed, shorten, tokens
from twiceshy.hook.project import PERSONAL
from twiceshy.safety import threats
from twiceshy.store.evidence import Totals

MAX_FINDINGS = 40  # enough to choose a fix by
MAX_TRIGGERS = 8
MAX_TAGS = 6
MAX_TEXT = 250  # with its id, a lesson then fits a hint of 80 tokens
MAX_CHINESE_TOKENS = 68  # likewise
LEAST_CAUSE = 60  # characters that are kept however long the advice is
LEAST_CHINESE_CAUSE = 17  # as many tokens


def compose(
    id: str, findings: list[Finding], totals: Totals, before: Lesson | None
) -> tuple[Lesson, tuple[str, ...]]:
    """The lesson, and the kinds of thing that it is held for."""
    best = _best(findings)
    fix = _trusted_fix(best, findings)
    advice = fix.advice if fix else best.remedy
    text = _sentence(best.cause, advice)
    status, reason = _standing(best, fix, totals)
    injected = tuple(dict.fromkeys(best.threats + threats.scan(text.en) + threats.scan(text.zh)))
    risks = fix.risks if fix else ()
    if status is Status.ACTIVE and injected:
        status, reason = Status.HELD, threats.suspicion(injected)
    elif status is Status.ACTIVE and risks:
        does = listed(risks)
        status, reason = Status.HELD, Wording(f"its fix {does.en}", f"它的修复办法{does.zh}")
    portable = fix.portable if fix else best.general
    worked_in = {
        one.project for one in findings if fix and one.fix and one.fix.template == fix.template
    }
    repositories = set(totals.projects if best.general else worked_in) - {PERSONAL}
    lesson = Lesson(
        id=id,
        kind=best.kind,
        status=status,
        tier=before.tier if before else Tier.WARM,
        scope=Scope.GLOBAL if portable and len(repositories) > 1 else Scope.PROJECT,
        text=text.map(threats.defuse),
        symptom=best.symptom,
        cause=best.cause,
        fix=Wording(fix.template) if fix and fix.template else advice,
        reason=reason,
        tags=tuple(dict.fromkeys(tag for one in (best, *findings) for tag in one.tags))[:MAX_TAGS],
        projects=totals.projects,
        recall=Recall(
            triggers=tuple(dict.fromkeys(one.trigger for one in (best, *findings) if one.trigger))[
                :MAX_TRIGGERS
            ],
            cue=best.cue,
            host=best.host if best.only_this_host and len({f.host for f in findings}) == 1 else "",
            portable=portable,
        ),
        count=totals.sightings,
        sessions=totals.sessions,
        first_seen=totals.first_seen,
        last_seen=totals.last_seen,
    )
    if before and before.decision is not Decision.NONE:
        return _as_decided(lesson, before), ()
    holds = injected or tuple(risk.en for risk in risks)
    return lesson, holds if status is Status.HELD else ()


def _best(findings: list[Finding]) -> Finding:
    """A proven and safe fix first; then the one seen most, the shortest, the newest."""
    fixes = Counter(one.fix.template for one in findings if one.fix)
    mistakes = Counter(one.mistake for one in findings)

    def merit(one: Finding) -> tuple[float, ...]:
        fix = one.fix
        if not fix:
            return (0, 0, not one.threats, 0, 0, mistakes[one.mistake], 0, one.at)
        safe = not fix.risks and not one.threats
        exact = bool(fix.template) and not fix.anecdotal
        seen = fixes[fix.template]
        length = len(fix.advice.en)
        return (1, fix.proven, safe, exact, seen, mistakes[one.mistake], -length, one.at)

    return max(findings, key=merit)


def _trusted_fix(best: Finding, findings: list[Finding]) -> Fix | None:
    """The fix that was seen, unless the usual remedy is the better advice."""
    fix = best.fix
    if fix is None or (best.certain and fix.risks):
        return None
    sessions = {one.session for one in findings if one.fix and one.fix.template == fix.template}
    if fix.proven or (len(sessions) > 1 and not fix.anecdotal):
        return replace(fix, proven=True)
    return None if best.remedy else fix


def _standing(best: Finding, fix: Fix | None, totals: Totals) -> tuple[Status, Wording]:
    if best.certain or (fix and fix.proven):
        return Status.ACTIVE, Wording()
    # What looks like a sandbox can be an outage, until leaving the sandbox is seen to help.
    if fix.anecdotal if fix else not best.remedy or best.only_this_host:
        return Status.CANDIDATE, Wording("no fix has been seen yet", "还没见到修复办法")
    # Any step can happen to run in between, and a service can recover, so it takes one fix twice.
    if totals.sessions > 1 and not (fix and (fix.cures_many or best.kind is Kind.API_ERROR)):
        return Status.ACTIVE, Wording()
    if best.fix:
        return Status.CANDIDATE, Wording(
            "its fix is not yet confirmed by another session",
            "它的修复办法还没有在其他会话中得到证实",
        )
    return Status.CANDIDATE, Wording(
        "no fix has been seen yet, and it happened in only one session",
        "还没见到修复办法，而且只在一个会话中出现过",
    )


def _sentence(cause: Wording, advice: Wording) -> Wording:
    chinese = cause.zh and _in_chinese(cause.zh, advice.zh or advice.en)
    return Wording(_in_english(cause.en, advice.en), chinese)


def _in_chinese(cause: str, advice: str) -> str:
    """Measured in tokens, since a Chinese character costs as much as four Latin ones."""
    room = max(MAX_CHINESE_TOKENS - tokens(f"。{advice}"), LEAST_CHINESE_CAUSE)
    closing = "”" if cause.endswith("”") else ""
    cuts = (shorten(cause, most) + closing for most in range(min(len(cause), MAX_TEXT) - 1, 3, -1))
    fitting = cause if tokens(cause) <= room else next(cut for cut in cuts if tokens(cut) <= room)
    return f"{fitting}。{advice}"


def _in_english(cause: str, advice: str) -> str:
    room = max(MAX_TEXT - len(advice) - 2, LEAST_CAUSE)
    if len(cause) > room:
        cause = shorten(cause, room - 1) + ('"' if cause.endswith('"') else "")
    return f"{cause}. {advice}".strip()


def _as_decided(lesson: Lesson, before: Lesson) -> Lesson:
    """The user's yes or no was to those very words, so new evidence only adds to the counts."""
    shared = before.recall.triggers if before.from_team else ()  # they are in no evidence here
    triggers = tuple(dict.fromkeys(shared + lesson.recall.triggers))[:MAX_TRIGGERS]
    return replace(
        before,
        projects=lesson.projects,
        recall=replace(before.recall, triggers=triggers),
        count=lesson.count,
        sessions=lesson.sessions,
        last_seen=lesson.last_seen,
    )
