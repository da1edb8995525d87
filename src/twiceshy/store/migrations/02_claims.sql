ALTER TABLE calls ADD COLUMN exit_code INTEGER;

-- Calls of tools other than the shell, which tallies count too.
CREATE TABLE tool_calls (
    host TEXT NOT NULL,
    id TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    command TEXT NOT NULL,
    outcome TEXT NOT NULL,
    folder TEXT NOT NULL,
    number INTEGER PRIMARY KEY AUTOINCREMENT
);
CREATE INDEX tool_calls_by_time ON tool_calls (at);

-- What each lesson's claim is looked for by. It is drawn again from the evidence.
DROP TRIGGER lesson_removed;
DROP TABLE habits;
CREATE TABLE watches (
    lesson TEXT NOT NULL,
    project TEXT NOT NULL,
    word TEXT NOT NULL,
    watch BLOB NOT NULL,
    PRIMARY KEY (lesson, project, word)
);
CREATE INDEX watches_by_word ON watches (project, word);
CREATE TRIGGER lesson_removed AFTER DELETE ON lessons BEGIN
    DELETE FROM watches WHERE lesson = old.id;
    DELETE FROM trials WHERE lesson = old.id;
END;

-- The next pass judges every lesson again.
INSERT OR IGNORE INTO unscored SELECT id FROM lessons;
