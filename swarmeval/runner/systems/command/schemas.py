"""Rewrites the JSON schemas of tools and structured outputs in the keywords that Inspect sends.

Inspect leaves out `$ref`, `const` and `oneOf`, which pydantic writes for every nested model.
"""

from typing import Any, TypeVar

from inspect_ai.model import GenerateConfig
from inspect_ai.tool import ToolInfo
from pydantic import BaseModel

from swarmeval.runner.systems.command.apis import Refusal

#: References can multiply a schema's size, so its parts are counted as they are written out.
MOST_PARTS = 20_000

Schema = TypeVar("Schema", bound=BaseModel)


def with_plain_schemas(
    tools: list[ToolInfo], config: GenerateConfig
) -> tuple[list[ToolInfo], GenerateConfig]:
    tools = [tool.model_copy(update={"parameters": _plain(tool.parameters)}) for tool in tools]
    output = config.response_schema
    if output:
        output = output.model_copy(update={"json_schema": _plain(output.json_schema)})
    return tools, config.model_copy(update={"response_schema": output})


def _plain(schema: Schema) -> Schema:
    root = schema.model_dump(exclude_none=True)
    return type(schema).model_validate(_Rewriter(root).rewrite(root))


class _Rewriter:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._parts = 0

    def rewrite(self, schema: Any, inside: tuple[str, ...] = ()) -> Any:
        """`inside` holds the references that led here."""
        if not isinstance(schema, dict):
            return schema
        self._parts += 1
        if self._parts > MOST_PARTS:
            raise Refusal(f"The relay does not serve a JSON schema of over {MOST_PARTS:,} parts.")

        plain = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
        if "$ref" in plain:
            reference = plain.pop("$ref")
            if reference in inside:
                raise Refusal(f"The relay does not serve a recursive JSON schema ({reference}).")
            return self.rewrite(self._look_up(reference) | plain, (*inside, reference))
        if len(plain.get("allOf", ())) == 1:
            (only,) = plain.pop("allOf")
            return self.rewrite(only | plain, inside)
        if "const" in plain:
            plain["enum"] = [plain.pop("const")]
        if "oneOf" in plain:
            plain.setdefault("anyOf", plain.pop("oneOf"))
            plain.pop("discriminator", None)  # It refers to the definitions.

        for key, value in plain.items():
            if key in ("items", "additionalProperties", "propertyNames", "not"):
                plain[key] = self.rewrite(value, inside)
            elif key in ("anyOf", "allOf", "prefixItems"):
                plain[key] = [self.rewrite(part, inside) for part in value]
            elif key in ("properties", "patternProperties"):
                plain[key] = {name: self.rewrite(part, inside) for name, part in value.items()}
        return plain

    def _look_up(self, reference: str) -> dict[str, Any]:
        found = self._root
        for key in reference.split("/")[1:]:
            found = found[key]
        return found
