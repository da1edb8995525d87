CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store', hex(randomblob(8)));

CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL, root TEXT NOT NULL)
    WITHOUT ROWID;
CREATE TABLE project_aliases (
    alias TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects
) WITHOUT ROWID;

CREATE TABLE transcripts (
    path TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    place BLOB NOT NULL,
    waiting BLOB NOT NULL,
    lines INTEGER NOT NULL,
    events INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    barren_lines INTEGER NOT NULL
);
CREATE INDEX transcripts_by_host ON transcripts (host, modified, events, skipped);
CREATE TABLE watched (path TEXT PRIMARY KEY, host TEXT NOT NULL, at REAL NOT NULL)
    WITHOUT ROWID;

CREATE TABLE seen (event INTEGER PRIMARY KEY);
CREATE TABLE calls (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    command TEXT NOT NULL,
    outcome TEXT NOT NULL,
    verdict TEXT,
    folder TEXT NOT NULL DEFAULT '',
    dialect TEXT NOT NULL DEFAULT 'posix',
    escalated INTEGER NOT NULL DEFAULT 0,
    number INTEGER PRIMARY KEY AUTOINCREMENT
);
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX failed_calls ON calls (at) WHERE verdict IS NOT NULL;
CREATE TABLE edits (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    path TEXT NOT NULL
);
CREATE INDEX edits_by_time ON edits (at);
CREATE TABLE skill_loads (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    skill TEXT NOT NULL,
    path TEXT NOT NULL
);
CREATE TABLE skill_runs (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    skill TEXT NOT NULL,
    agent TEXT NOT NULL,
    ended REAL NOT NULL,
    turns INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    mistakes INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    ending TEXT NOT NULL,
    rating INTEGER NOT NULL,
    is_open INTEGER NOT NULL,
    is_new INTEGER NOT NULL,
    PRIMARY KEY (host, id, skill)
);
CREATE INDEX new_skill_runs ON skill_runs (is_new) WHERE is_new;
CREATE TRIGGER load_removed AFTER DELETE ON skill_loads BEGIN
    DELETE FROM skill_runs WHERE host = old.host AND id = old.id AND skill = old.skill;
END;
CREATE INDEX skill_loads_by_session ON skill_loads (session, skill);
CREATE INDEX skill_loads_by_time ON skill_loads (at);
CREATE TABLE skill_requests (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    name TEXT NOT NULL,
    turns TEXT NOT NULL,
    is_new INTEGER NOT NULL
);
CREATE TABLE skill_offers (key TEXT PRIMARY KEY, is_refused INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE lessons (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    lesson TEXT NOT NULL
);
CREATE INDEX lessons_by_status ON lessons (status);
CREATE INDEX promoted_lessons ON lessons (number) WHERE instr(lesson, '"promoted_to":');
CREATE VIRTUAL TABLE lesson_words USING fts5 (words, tokenize = 'porter unicode61');
CREATE TABLE lesson_aliases (alias TEXT PRIMARY KEY, lesson TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE tombstones (salt TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (salt, hash))
    WITHOUT ROWID;

CREATE TABLE terms (
    term TEXT NOT NULL,
    lesson TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (term, lesson, role)
) WITHOUT ROWID;
CREATE INDEX terms_by_lesson ON terms (lesson);
CREATE TABLE links (lesson TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (lesson, other))
    WITHOUT ROWID;
CREATE INDEX links_by_other ON links (other);

CREATE TABLE evidence (
    host TEXT NOT NULL,
    call_id TEXT NOT NULL,
    part INTEGER NOT NULL,
    session TEXT NOT NULL,
    lesson TEXT NOT NULL,
    mistake TEXT NOT NULL,
    change TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    finding TEXT NOT NULL,
    PRIMARY KEY (host, call_id, part)
);
CREATE INDEX evidence_by_lesson ON evidence (lesson, at);
CREATE INDEX evidence_by_mistake ON evidence (mistake, project);
CREATE INDEX evidence_by_change ON evidence (change, project);

CREATE TABLE deliveries (
    at REAL NOT NULL,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    moment TEXT NOT NULL,
    call_id TEXT NOT NULL,
    lesson TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    UNIQUE (lesson, session, moment, call_id, at)
);

CREATE TABLE messages (
    session TEXT NOT NULL,
    lesson TEXT NOT NULL,
    at REAL NOT NULL,
    was_sent INTEGER NOT NULL,
    from_host TEXT NOT NULL,
    from_session TEXT NOT NULL
);
CREATE TABLE announced (lesson TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE habits (
    lesson TEXT NOT NULL,
    project TEXT NOT NULL,
    habit BLOB NOT NULL,
    shows_fix INTEGER NOT NULL,
    word TEXT NOT NULL,
    PRIMARY KEY (lesson, project, word)
);
CREATE INDEX habits_by_word ON habits (project, word);
CREATE TABLE trials (
    lesson TEXT NOT NULL,
    session TEXT NOT NULL,
    sign TEXT NOT NULL,
    call_id TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (lesson, sign, session, call_id)
) WITHOUT ROWID;
CREATE TABLE unscored (lesson TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER lesson_added AFTER INSERT ON lessons BEGIN
    INSERT INTO unscored VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER lesson_changed AFTER UPDATE ON lessons BEGIN
    INSERT INTO unscored VALUES (new.id) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER evidence_added AFTER INSERT ON evidence BEGIN
    INSERT INTO unscored VALUES (new.lesson) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER lesson_given AFTER INSERT ON deliveries BEGIN
    INSERT INTO unscored VALUES (new.lesson) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER lesson_removed AFTER DELETE ON lessons BEGIN
    DELETE FROM habits WHERE lesson = old.id;
    DELETE FROM trials WHERE lesson = old.id;
END;

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    action TEXT NOT NULL,
    lesson TEXT,
    detail TEXT NOT NULL,
    declined INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX proposals_by_lesson ON proposals (lesson);

CREATE TABLE layouts (folder TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE layout_entries (
    folder TEXT NOT NULL,
    key TEXT NOT NULL,
    lesson TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    seen BLOB NOT NULL,
    given BLOB NOT NULL,
    PRIMARY KEY (folder, key)
);
CREATE INDEX layout_entries_by_lesson ON layout_entries (lesson, folder);
CREATE INDEX layout_entries_by_file ON layout_entries (folder, file);
CREATE TABLE layout_extractions (
    lesson TEXT PRIMARY KEY,
    skill TEXT NOT NULL,
    path TEXT NOT NULL,
    state TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE lesson_changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    lesson TEXT NOT NULL UNIQUE
);
CREATE TRIGGER addition_counted AFTER INSERT ON lessons BEGIN
    DELETE FROM lesson_changes WHERE lesson = new.id;
    INSERT INTO lesson_changes (lesson) VALUES (new.id);
END;
CREATE TRIGGER change_counted AFTER UPDATE ON lessons BEGIN
    DELETE FROM lesson_changes WHERE lesson = new.id;
    INSERT INTO lesson_changes (lesson) VALUES (new.id);
END;
CREATE TRIGGER removal_counted AFTER DELETE ON lessons BEGIN
    DELETE FROM lesson_changes WHERE lesson = old.id;
    INSERT INTO lesson_changes (lesson) VALUES (old.id);
END;

CREATE TABLE themes (
    lesson TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    skill TEXT NOT NULL,
    wording TEXT NOT NULL,
    branch TEXT NOT NULL,
    url TEXT NOT NULL,
    note TEXT NOT NULL
);

CREATE TABLE answers (
    event INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    verb TEXT NOT NULL,
    id TEXT NOT NULL
);

CREATE TABLE safety_log (
    day TEXT NOT NULL,
    action TEXT NOT NULL,
    kind TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (day, action, kind)
) WITHOUT ROWID;

CREATE TABLE model_usage (
    day TEXT PRIMARY KEY,
    calls INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    seconds REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE model_questions (key INTEGER PRIMARY KEY, tries_left INTEGER NOT NULL);
CREATE TABLE model_places (
    path TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    place BLOB NOT NULL
);

CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    detail TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    operation TEXT NOT NULL
);
CREATE INDEX journal_by_target ON journal (target);
CREATE INDEX journal_by_action ON journal (action);
CREATE INDEX journal_by_operation ON journal (operation);
