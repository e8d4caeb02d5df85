from console.privacy.registry import declare_no_content
from console.signin import models

declare_no_content(
    models.Provider,
    models.GroupMapping,
    models.Identity,
    why="How the organisation's own staff sign in.",
)
