"""Holds the requests on standard input to a provider's published types and to its rules.

Usage: strict.py PROVIDER MODEL   It prints each fault on a line.
"""

import importlib
import json
import re
import sys

import jsonschema
import pydantic.json_schema

CHAT = "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming"
TYPES = {
    "chat/completions": CHAT,
    "responses": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming",
    "messages": "anthropic.types.message_create_params:MessageCreateParamsStreaming",
    "mistral": "mistralai.client.models:ChatCompletionStreamRequestTypedDict",
    "openrouter": "openrouter.components:ChatRequestTypedDict",
}


def validator(name):
    module, kind = TYPES[name].split(":")
    adapter = pydantic.TypeAdapter(getattr(importlib.import_module(module), kind))
    schema = adapter.json_schema(schema_generator=Lenient)
    for part in [schema, *schema["$defs"].values()]:
        if "properties" in part:
            part.setdefault("additionalProperties", False)
    return jsonschema.Draft202012Validator(schema)


class Lenient(pydantic.json_schema.GenerateJsonSchema):
    """The SDKs also take Python objects, such as files, which no JSON matches."""

    def handle_invalid_for_json_schema(self, schema, error_info):
        return {"not": {}}


def chat_faults(provider, body):
    open_calls, last_role = [], None
    for message in body["messages"]:
        role = message["role"]
        if role == "tool" and message["tool_call_id"] in open_calls:
            open_calls.remove(message["tool_call_id"])
        elif role == "tool" or open_calls:
            yield "each call must be answered, at once"
        if role == "user" and last_role == "tool":
            yield "Unexpected role 'user' after role 'tool'"
        if role == "assistant":
            open_calls = [call["id"] for call in message.get("tool_calls", [])]
            if not open_calls and not message["content"]:
                yield "an assistant message must not be empty"
            # DeepSeek adds this field to OpenAI's types.
            if provider == "deepseek" and not message.pop("reasoning_content", None):
                yield "reasoning_content must be passed back"
        if provider == "mistral":
            odd = [it for it in open_calls if not re.fullmatch("[a-zA-Z0-9]{9}", it)]
            yield from (f"the id {it} must have a length of 9" for it in odd)
        last_role = role
    if last_role == "assistant":
        yield "the last message must not be the assistant's"


def responses_faults(body):
    items = body["input"]
    for item, following in zip(items, [*items[1:], {}]):
        is_followed = following.get("type") in ("message", "function_call")
        if item.get("type") == "reasoning" and not is_followed:
            yield "a reasoning item lacks its following item"
    calls, outputs = (
        [it["call_id"] for it in items if it.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    )
    if calls != outputs or len(set(calls)) < len(calls):
        yield "each call must be answered, once"


def messages_faults(model, body):
    thinking = body.get("thinking", {})
    if thinking.get("type") == "disabled" and "sonnet-5-5" in model:
        yield "thinking.type.disabled is not supported for this model"
    if thinking.get("type") == "adaptive" and "haiku-4-5" in model:
        yield "adaptive thinking is not supported on this model"
    if not 1024 <= thinking.get("budget_tokens", 1024) < body["max_tokens"]:
        yield "max_tokens must be greater than thinking.budget_tokens"
    open_calls = []
    for number, message in enumerate(body["messages"]):
        blocks = message["content"]
        if message["role"] != ("user", "assistant")[number % 2]:
            yield "roles must alternate"
        if [it.get("tool_use_id") for it in blocks[: len(open_calls)]] != open_calls:
            yield "tool_use ids were found without tool_result blocks after them"
        if not blocks or "thinking" in blocks[-1]["type"]:
            yield "the final block of a message cannot be thinking"
        if any(it["type"] == "text" and not it["text"].strip() for it in blocks):
            yield "text blocks must not be empty"
        open_calls = [it["id"] for it in blocks if it["type"] == "tool_use"]


def faults(provider, model, requests):
    validators = {}
    for request in requests:
        path, body = request["path"], request["body"]
        if path.endswith(":streamRawPredict"):
            if "model" in body or not body.pop("anthropic_version", None):
                yield "Vertex takes the version in the body, and the model in the path"
            path, body["model"] = "messages", model
        name = next(it for it in TYPES if path.endswith(it))
        if name == "chat/completions":
            yield from chat_faults(provider, body)
        else:
            yield from (
                responses_faults(body)
                if name == "responses"
                else messages_faults(model, body)
            )
        name = provider if provider in TYPES else name
        if name not in validators:
            validators[name] = validator(name)
        error = jsonschema.exceptions.best_match(validators[name].iter_errors(body))
        if error:
            yield f"{error.json_path}: {error.message[-300:]}"


if __name__ == "__main__":
    for fault in faults(*sys.argv[1:], json.load(sys.stdin)):
        print(fault)
