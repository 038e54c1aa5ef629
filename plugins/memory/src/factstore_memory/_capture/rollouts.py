"""Puts the records of Codex's transcripts, which it calls rollouts, in the form of Claude Code's."""

import re
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]

# Codex's editors put open files and the selection before the request. A selection could hold this heading too.
_EDITOR_CONTEXT = re.compile(
    r"\A\s*# (?:Context from|Files mentioned|Selected text).*^## My request(?: for Codex)?:\s*",
    re.DOTALL | re.MULTILINE,
)
# What was piped to `codex exec` follows the prompt.
_PIPED = re.compile(r"^<stdin>\n(.*)</stdin>\s*\Z", re.DOTALL | re.MULTILINE)


@dataclass
class Rollout:
    session: object
    cwd: object
    is_subagents: bool
    # Older ones have an event of their own for each kind of item.
    is_older: bool

    @classmethod
    def starting_with(cls, first: Record | None) -> "Rollout | None":
        """None for the first record of anything else."""
        match first:
            case {"type": "session_meta", "payload": dict(meta)}:
                source = meta.get("source")
                is_subagents = isinstance(source, dict) and "subagent" in source
                return cls(
                    meta.get("id"), meta.get("cwd"), is_subagents, meta.get("history_mode") != "paginated"
                )
        return None

    def translate(self, record: Record | None) -> list[Record]:
        """Only finished items count: the messages sent to the model also hold what Codex adds as the user."""
        record = record or {}
        match record:
            case {"type": "turn_context", "payload": {"cwd": str(cwd)}}:
                self.cwd = cwd
            case {"type": "event_msg", "payload": dict(event)} if item := self._item_in(event):
                shared = {"uuid": item.get("id"), "timestamp": record.get("timestamp"), "cwd": self.cwd}
                shared |= {"sessionId": self.session, "isSidechain": self.is_subagents}
                return [
                    shared | {"type": role, "message": {"content": said}} for role, said in _messages(item)
                ]
        return []

    def _item_in(self, event: Record) -> Record | None:
        match event:
            case {"type": "item_completed", "item": dict(item)}:
                return item
            case {"type": "user_message", "message": text} if self.is_older:
                return {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
            case {"type": "patch_apply_end", "success": True} if self.is_older:
                return event | {"type": "FileChange", "status": "completed", "id": event.get("call_id")}
        return None


def _messages(item: Record) -> list[tuple[str, object]]:
    match item:
        case {"type": "UserMessage", "content": list(blocks)}:
            return [("user", [_as_typed(block) for block in blocks])]
        case {"type": "FileChange", "status": "completed", "changes": dict(changes)}:
            calls = [
                _call(f"{item.get('id')} {place}", path, change)
                for place, (path, change) in enumerate(changes.items())
                if isinstance(change, dict)
            ]
            results = [{"type": "tool_result", "tool_use_id": call["id"]} for call in calls]
            return [("assistant", calls), ("user", results)] if calls else []
    return []


def _as_typed(block: object) -> object:
    match block:
        case {"type": "text", "text": str(text)}:
            marked = _PIPED.sub(r"<pasted_content>\1</pasted_content>", text)
            return {"type": "text", "text": _EDITOR_CONTEXT.sub("", marked), "as_sent": text}
    return block


def _call(key: str, path: str, change: Record) -> Record:
    tool = "Write" if change.get("type") == "add" else "Edit"
    return {
        "type": "tool_use",
        "id": key,
        "name": tool,
        "input": {"file_path": change.get("move_path") or path},
    }
