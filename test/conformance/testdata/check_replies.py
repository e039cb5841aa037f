"""Holds replies to the model of the RDS API that comes with botocore.

Reads a JSON list of {action, status, body} and prints one line for each kind of departure.
botocore's parser forgives much (it skips unknown elements, and takes anything for false),
so each reply is first walked strictly against the same model.
"""

import json
import re
import sys
from xml.etree import ElementTree

import botocore.parsers
import botocore.session

MODEL = botocore.session.get_session().get_service_model("rds")

# The errors that any action may give, which the model leaves out, with their statuses.
COMMON_ERRORS = {
    "AccessDenied": 403,
    "InternalFailure": 500,
    "InvalidParameterCombination": 400,
    "InvalidParameterValue": 400,
    "MissingParameter": 400,
    "Throttling": 400,
    "ThrottlingException": 400,
}

# The model's own documentation of FailoverState.Status gives this value, which its enum lacks.
DOCUMENTED_VALUES = {("FailoverStatus", "switching-over")}

SCALARS = {
    "boolean": r"true|false",
    "integer": r"-?\d+",
    "long": r"-?\d+",
    "double": r"-?\d+(\.\d+)?",
    "timestamp": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z",
}


def name_of(element):
    return element.tag.removeprefix("{%s}" % MODEL.metadata["xmlNamespace"])


def walk(element, shape, path):
    names = [name_of(child) for child in element]
    if shape.type_name in ("structure", "list") and (element.text or "").strip():
        yield f"{path} holds text, and is a {shape.type_name}"
    if shape.type_name == "structure":
        members = {member.serialization.get("name", key): member for key, member in shape.members.items()}
        for name in set(shape.required_members) - set(names):
            yield f"{path} lacks {name}"
        for name, child in zip(names, element):
            if name not in members:
                yield f"{path} has no member {name}"
            elif names.count(name) > 1:
                yield f"{path} repeats {name}"
            else:
                yield from walk(child, members[name], f"{path}.{name}")
    elif shape.type_name == "list":
        item = shape.member.serialization.get("name", "member")
        for name, child in zip(names, element):
            if name != item:
                yield f"{path} lists {name}, not {item}"
            yield from walk(child, shape.member, f"{path}[]")
    elif shape.type_name == "map":
        for entry in element:
            if [name_of(entry), *map(name_of, entry)] != ["entry", "key", "value"]:
                yield f"{path} holds something other than an entry with a key and a value"
    elif names:
        yield f"{path} holds elements, and is a {shape.type_name}"
    elif not re.fullmatch(SCALARS.get(shape.type_name, r"(?s).*"), element.text or ""):
        yield f"{path} is not a {shape.type_name}: {element.text!r}"
    elif getattr(shape, "enum", None) and element.text not in shape.enum:
        if (shape.name, element.text) not in DOCUMENTED_VALUES:
            yield f"{path} cannot be {element.text!r}"


def check_success(operation, document):
    if name_of(document) != operation.name + "Response":
        yield f"the document is a {name_of(document)}"
    parts = {name_of(child): child for child in document}
    wanted = {"ResponseMetadata"}
    if shape := operation.output_shape:
        wanted.add(wrapper := shape.serialization["resultWrapper"])
        if wrapper in parts:
            yield from walk(parts[wrapper], shape, "the result")
    if set(parts) != wanted:
        yield f"the document holds {sorted(parts)}, not {sorted(wanted)}"


def check_error(operation, status, code):
    statuses = COMMON_ERRORS | {
        shape.error_code: shape.metadata["error"].get("httpStatusCode", 400) for shape in operation.error_shapes
    }
    if code not in statuses:
        yield f"it has no error {code}"
    elif statuses[code] != status:
        yield f"{code} comes with status {statuses[code]}, not {status}"


def check(action, status, body):
    operation = MODEL.operation_model(action)
    reply = {"status_code": status, "headers": {}, "body": body.encode()}
    parsed = botocore.parsers.create_parser("query").parse(reply, operation.output_shape)
    if status == 200:
        return check_success(operation, ElementTree.fromstring(body))
    return check_error(operation, status, parsed["Error"]["Code"])


departures = {f"{reply['action']}: {departure}" for reply in json.load(sys.stdin) for departure in check(**reply)}
for departure in sorted(departures):
    print(departure)
