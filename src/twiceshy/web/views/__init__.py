"""Every route. A page changes nothing; a change is only ever posted."""

from twiceshy.web.views import (
    brief,
    inbox,
    journal,
    lesson_changes,
    lessons,
    loop,
    overview,
    rules,
    skills,
)

PAGES = {
    "/": overview.page,
    "/inbox": inbox.page,
    "/lessons": lessons.listing,
    "/lessons/{id}": lessons.one,
    "/lessons/{id}/guard": lesson_changes.ask_guard,
    "/lessons/{id}/share": lesson_changes.ask_share,
    "/lessons/{id}/retire": lesson_changes.ask_retire,
    "/lessons/{id}/forget": lesson_changes.ask_forget,
    "/rules": rules.page,
    "/rules/guard": rules.ask_guard,
    "/brief": brief.page,
    "/skills": skills.listing,
    "/skills/audit": skills.audit,
    "/loop": loop.page,
    "/journal": journal.page,
    "/journal/{entry}/undo": journal.ask_undo,
}
CHANGES = {
    "/language": overview.choose_language,
    "/theme": overview.choose_theme,
    "/inbox/{id}/accept": inbox.accept,
    "/inbox/{id}/reject": inbox.reject,
    "/inbox/{id}/snooze": inbox.snooze,
    "/lessons/reject": lesson_changes.reject_picked,
    "/lessons/{id}/edit": lesson_changes.edit,
    "/lessons/{id}/guard": lesson_changes.guard,
    "/lessons/{id}/share": lesson_changes.share,
    "/lessons/{id}/retire": lesson_changes.retire,
    "/lessons/{id}/forget": lesson_changes.forget,
    "/rules/guard": rules.guard,
    "/journal/{entry}/undo": journal.undo,
}
