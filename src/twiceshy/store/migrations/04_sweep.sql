-- What a sweep has to read. It holds no text: a message is read again from its transcript.
CREATE TABLE sweep_items (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    path TEXT NOT NULL,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    tokens INTEGER NOT NULL,
    opening INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'new',
    faults INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sweep_items_by_project ON sweep_items (project, state, at);

-- These recorded which long messages a model had read. A sweep reads the short ones too.
DROP TABLE model_questions;
DELETE FROM model_places;
