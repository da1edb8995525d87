"""The list of features. A new one is a folder with a `feature.py`, and a line here.

The engine calls them in this order. `audit` and `transfer` are only commands, and need no record.
"""

from twiceshy.features.chat.feature import FEATURE as CHAT
from twiceshy.features.guards.feature import FEATURE as GUARDS
from twiceshy.features.layouts.feature import FEATURE as LAYOUTS
from twiceshy.features.loop.feature import FEATURE as LOOP
from twiceshy.features.memories.feature import FEATURE as MEMORIES
from twiceshy.features.pipeline.feature import FEATURE as PIPELINE
from twiceshy.features.promotion.feature import FEATURE as PROMOTION
from twiceshy.features.sessions.feature import FEATURE as SESSIONS
from twiceshy.features.skills.feature import FEATURE as SKILLS
from twiceshy.features.sweep.feature import FEATURE as SWEEP
from twiceshy.features.team.feature import FEATURE as TEAM
from twiceshy.setup.feature import FEATURE as SETUP

FEATURES = (
    SETUP,  # not optional, but it too lies above the engine
    TEAM,
    PROMOTION,
    GUARDS,
    SKILLS,
    SESSIONS,
    MEMORIES,
    CHAT,
    SWEEP,
    LOOP,
    PIPELINE,
    LAYOUTS,
)
