CREATE TABLE checkouts (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    git TEXT NOT NULL,
    former_git TEXT NOT NULL,
    born INTEGER NOT NULL,
    inode TEXT NOT NULL,
    remote TEXT NOT NULL,
    first_commits TEXT NOT NULL,
    own_commit TEXT NOT NULL
);
CREATE TABLE session_folders (
    session TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    checkout TEXT NOT NULL,
    folder TEXT NOT NULL,
    is_in_excluded INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
