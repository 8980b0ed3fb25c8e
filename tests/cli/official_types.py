"""Checks [route, request, reply] triples on standard input against the types of the openai and anthropic packages."""

import json
import sys
from collections.abc import Iterator

from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

TYPES = {
    "completions": (TypeAdapter(CompletionCreateParamsNonStreaming), ChatCompletion),
    "responses": (TypeAdapter(ResponseCreateParamsNonStreaming), Response),
    "messages": (TypeAdapter(MessageCreateParamsNonStreaming), Message),
}


def consumed(value):
    """Pydantic checks an iterable only as it is read, and drops keys that it does not know."""
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    return [consumed(item) for item in value] if isinstance(value, list | Iterator) else value


def check_strict(schema):
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False and schema["required"] == list(schema["properties"]), schema
    for part in [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]:
        check_strict(part)
    if "items" in schema:
        check_strict(schema["items"])


triples = json.load(sys.stdin)
for route, request, reply in triples:
    request_type, reply_type = TYPES[route]
    assert consumed(request_type.validate_python(request)) == request, request
    reply_type.model_validate_json(json.dumps(reply), strict=True)
    holder = request.get("text") or request.get("output_config") or {}
    if form := request.get("response_format", {}).get("json_schema") or holder.get("format"):
        check_strict(form["schema"])
print(len(triples), "valid")
