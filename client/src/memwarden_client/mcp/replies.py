"""Tool arguments as a model gives them, and tool results as it reads them."""

import logging
from typing import Any, ClassVar

from mcp.types import CallToolResult, TextContent, Tool
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memwarden_client import Approval, AsyncRun, errors
from memwarden_client.records import Json

logger = logging.getLogger("memwarden")

META = "memwarden"
#: Of the time that a call may take, how much goes to waiting for a decision.
DECISION_SHARE = 0.75


class Arguments(BaseModel):
    """One of our own tools. Its docstring is what the model is told."""

    model_config = ConfigDict(extra="forbid")
    tool: ClassVar[str]

    @classmethod
    def listed(cls) -> Tool:
        schema = cls.model_json_schema()
        description = " ".join(schema.pop("description").split())
        return Tool(name=cls.tool, description=description, input_schema=schema)

    @classmethod
    def read(cls, arguments: Json) -> Any:
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
            )
            raise errors.NotExecuted(f"{cls.tool} did nothing. {'; '.join(faults)}.") from None


class AboutRequest(Arguments):
    request_id: str = Field(description="The id that an earlier result gave.")


class AnswerApprover(AboutRequest):
    """Answer a question that an approver asked about a request. The result says how to go on."""

    tool = "answer_approver"
    answer: str = Field(description="Your answer, for a person to read.")


def text(words: str) -> TextContent:
    return TextContent(type="text", text=words)


def failure(words: str, status: str, approval: Approval | None = None) -> CallToolResult:
    """An error result: it needs no output schema, and no program takes it for the tool's own."""
    return CallToolResult(content=[text(words)], is_error=True, _meta=meta(status, approval))


def meta(status: str, approval: Approval | None) -> Json:
    return {META: {"status": status, "request_id": approval.id if approval else None}}


def status_of(result: CallToolResult) -> str:
    return (result.meta or {})[META]["status"]


def refused(error: errors.MemwardenError) -> CallToolResult:
    if isinstance(error, errors.Unreachable):
        logger.warning("%s", error)
        return failure("Memwarden cannot be reached. Do not act; try again later.", "unreachable")
    stopped = isinstance(error, errors.Stopped) or getattr(error, "code", "") == "stopped"
    return failure(str(error), "stopped" if stopped else "refused")


def spoken(result: CallToolResult) -> str:
    """A result as the console records it: its text, and only the kind of anything else."""
    blocks = [each.text if each.type == "text" else f"[{each.type}]" for each in result.content]
    return "\n".join(blocks) or result.model_dump_json(include={"structured_content"})


async def log_result(
    run: AsyncRun,
    name: str,
    call_id: str,
    result: CallToolResult,
    *,
    ran: bool,
    id: str | None = None,
) -> None:
    """Never raises: the model must hear of what has happened."""
    data: Json = {"name": name, "call_id": call_id}
    if result.is_error and status_of(result) not in ("pending", "needs_info", "already_ran"):
        data["is_error"] = True
    if not ran:
        data["not_run"] = True
    # Only the server's own answer: not a refusal, nor the gateway's word that none came.
    seen = {"seen_by": "gateway"} if ran and status_of(result) != "outcome_unknown" else {}
    try:
        try:
            await run.log("tool_result", {**data, **seen, "content": spoken(result)}, id=id)
        except (errors.Invalid, errors.TooLarge):
            await run.log("tool_result", {**data, "content": "Too large or odd to record."}, id=id)
    except errors.MemwardenError as error:
        logger.warning("The result of %s was not logged: %s", name, error)
