"""The decorators that mark a hook's specification and its implementations."""

import pluggy

hookimpl = pluggy.HookimplMarker("factstore")
hookspec = pluggy.HookspecMarker("factstore")
