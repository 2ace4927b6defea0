"""The type signatures of operators. Run as a script, it prints those that the onnx package defines."""

import json
import re
from collections.abc import Iterable
from typing import Any


def domain_name(domain: str) -> str:
    return domain or "ai.onnx"


def type_text(name: str) -> str:
    """Turns "seq(tensor(float))" into "seq(float)"."""
    return re.sub(r"\btensor\((\w+)\)", r"\1", name.replace(" ", "")).replace("sparse_tensor", "sparse")


def variable_of(formal: Any) -> str:
    return str(formal.type_str if hasattr(formal, "type_str") else formal.typeStr)


def formal_text(formal: Any, schema: Any) -> str:
    allowed = {
        constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints
    }
    name = variable_of(formal)
    if name not in allowed:
        text = f"={type_text(name)}"
    elif len(allowed[name]) == 1:
        text = f"{name}={type_text(allowed[name][0])}"
    else:
        text = name
    if formal.option.name != "Variadic":
        return text
    homogeneous = formal.is_homogeneous if hasattr(formal, "is_homogeneous") else formal.isHomogeneous
    return text + ("*" if homogeneous else "+")


def signatures(schemas: Iterable[Any]) -> dict[str, str]:
    """By "DOMAIN OP SINCE_VERSION". The schemas are ONNX's or ONNX Runtime's."""
    return {
        f"{domain_name(schema.domain)} {schema.name} {schema.since_version}": " ".join(
            [
                *(formal_text(formal, schema) for formal in schema.inputs),
                ">",
                *(formal_text(formal, schema) for formal in schema.outputs),
            ]
        )
        for schema in schemas
    }


if __name__ == "__main__":
    import onnx

    print(json.dumps(signatures(onnx.defs.get_all_schemas_with_history())))
