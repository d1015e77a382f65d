"""Writes the entry points of a library that WIS replaces, from a description of its calls.

A description has one entry for each implemented call. Indented lines continue an entry.

    name(parameters) = expression     returns the expression's Result
    name(parameters) { statements }   succeeds after the statements
    name, other(parameters) ...       several symbols with one prototype
    name                              is written by hand in C++

The toolkit's header gives the parameters' types. A parameter is one of:

    name        passed on as it is; `_` if it is unused
    *name       must not be null, and stands for what it points to
    Type name   a handle, and stands for the object that Caller::find gives for it

A body may also use `caller`, and the current `client`, `context` and `stream`.
Per-thread-stream variants are made from the same entry. Every other symbol of the original
library is exported too, and says that it is not supported.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PER_THREAD = re.compile(r"_pt(ds|sz)$")
IMPLICIT = {"client": "Client", "context": "Context", "stream": "Stream"}
ENTRY = re.compile(
    r"(?P<names>[\w, ]+?)(?:\((?P<parameters>[^)]*)\) (?P<body>[={].*))?"
)


@dataclass
class Call:
    parameters: list[str]
    # None for a call that is written by hand.
    body: str | None
    prototype: str


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def split_list(text: str) -> list[str]:
    return [
        item.strip() for item in text.split(",") if item.strip() not in ("", "void")
    ]


def read_description(path: Path) -> dict[str, Call]:
    text = re.sub(r"^#.*$", "", path.read_text(), flags=re.MULTILINE)
    calls = {}
    for entry in filter(None, re.sub(r"\n +", " ", text).splitlines()):
        match = ENTRY.fullmatch(entry)
        if not match:
            raise SystemExit(f"{path}: cannot read the entry: {entry}")
        names = split_list(match["names"])
        for name in names:
            calls[name] = Call(
                split_list(match["parameters"] or ""), match["body"], names[0]
            )
    return calls


def read_prototypes(declarations: str) -> dict[str, list[str]]:
    """The types of each function's parameters."""
    found = re.findall(
        r"(?:cudaError_t|CUresult)\s+(\w+)\s*\(([^()]*)\)\s*;", declarations
    )
    return {
        name: [
            re.sub(r"\w+\s*(=.*)?$", "", " ".join(item.split()))
            for item in split_list(items)
        ]
        for name, items in found
    }


def signature(symbol: str, parameters: str) -> str:
    # The label keeps the headers' renaming macros and default arguments out of the way.
    head = f"Code entry_{symbol}({parameters})"
    return f'WIS_ENTRY {head} __asm__("{symbol}");\n{head}'


def finder(kind: str, name: str, *handle: str) -> str:
    return (
        f"  {kind} *{name}Found = nullptr;\n"
        f"  if (Result failure = caller.find({', '.join((name + 'Found', *handle))})) [[unlikely]]\n"
        f"    return finish(caller, failure);\n"
        f"  [[maybe_unused]] {kind} &{name} = *{name}Found;\n"
    )


def definition(symbol: str, call: Call, body: str, types: list[str]) -> str:
    if len(types) != len(call.parameters):
        raise SystemExit(f"{symbol} has {len(types)} parameters")
    named = {re.split(r"[ *]", parameter)[-1] for parameter in call.parameters}
    steps = f"  Caller caller(api, {str(bool(PER_THREAD.search(symbol))).lower()});\n"
    code = re.sub(r'"[^"]*"', "", body)
    for name, kind in IMPLICIT.items():
        if name not in named and re.search(rf"(?<![.>])\b{name}\b", code):
            steps += finder(kind, name)
    declared = []
    for type_, parameter in zip(types, call.parameters, strict=True):
        kind, _, name = parameter.lstrip("*").rpartition(" ")
        given = f"{name}Given"
        if kind:
            steps += finder(kind, name, given)
        elif parameter.startswith("*"):
            steps += (
                f"  if (!{given})\n    return finish(caller, cudaErrorInvalidValue);\n"
            )
            steps += f"  auto &{name} = *{given};\n"
        else:
            given = "" if name == "_" else name
        declared.append(f"{type_} {given}")
    if body.startswith("="):
        steps += f"  return finish(caller, {body[1:].strip()});\n"
    else:
        steps += f"  {body}\n  return {{}};\n"
    return f"{signature(symbol, ', '.join(declared))} {{\n{steps}}}\n"


def entry_points(
    symbols: list[str], calls: dict[str, Call], prototypes: dict[str, list[str]]
) -> Iterator[str]:
    if unknown := calls.keys() - set(symbols):
        raise SystemExit(f"the library has no {', '.join(sorted(unknown))}")
    for symbol in symbols:
        call = calls.get(PER_THREAD.sub("", symbol))
        if not call:
            yield f'{signature(symbol, "")} {{ return notImplemented("{symbol}"); }}\n'
        elif call.body:
            yield definition(symbol, call, call.body, prototypes[call.prototype])
        else:
            yield f"{signature(symbol, '').splitlines()[0]}\n"


def error_table(declarations: str, enumeration: str) -> Iterator[str]:
    """Each code's name, and the words of that name as its description."""
    match = re.search(rf"enum\s+{enumeration}\s*\{{(.*?)\}}", declarations, re.DOTALL)
    assert match
    yield "constexpr ErrorText errorTable[] = {\n"
    for name, code in re.findall(r"(\w+)\s*=\s*(\d+)", match[1]):
        words = re.findall(
            r"[A-Z][a-z]+|[A-Z]+(?![a-z])", re.sub(r"^CUDA_ERROR|^cudaError", "", name)
        )
        yield f'  {{{code}, "{name}", "{" ".join(words).lower()}"}},\n'
    yield "};\nllvm::ArrayRef<ErrorText> errorTexts() { return errorTable; }\n"


def version_table(symbols: list[str], typedefs: str) -> Iterator[str]:
    """What cuGetProcAddress gives for a name, from each version of CUDA on."""
    versions: dict[str, set[int]] = {}
    for name, version in re.findall(r"\bPFN_(cu\w+?)_v(\d+)\)", typedefs):
        versions.setdefault(name, set()).add(int(version))
    yield "const EntryPoint entryTable[] = {\n"
    for name, since in sorted(versions.items()):
        revisions = [each for each in symbols if re.fullmatch(rf"{name}(_v\d+)?", each)]
        for symbol, version in zip(
            reversed(revisions), sorted(since, reverse=True), strict=False
        ):
            variant = next(
                (symbol + end for end in ("_ptds", "_ptsz") if symbol + end in symbols),
                symbol,
            )
            yield f'  {{"{name}", {version}, (void *)entry_{symbol}, (void *)entry_{variant}}},\n'
    yield "};\nllvm::ArrayRef<EntryPoint> entryPoints() { return entryTable; }\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in (
        "clang",
        "nm",
        "include",
        "original",
        "description",
        "face",
        "errors",
        "output",
    ):
        parser.add_argument(f"--{option}", required=True)
    parser.add_argument("--headers", nargs="+", required=True)
    parser.add_argument(
        "--typedefs", help="cudaTypedefs.h, to make the table of versions"
    )
    arguments = parser.parse_args()

    listing = output_of(arguments.nm, "--dynamic", "--defined-only", arguments.original)
    symbols = sorted(re.findall(r" [TW] (\w+)", listing))
    # The internal version declares each call's earlier revisions too.
    internal = ["-D__CUDA_API_VERSION_INTERNAL"] if arguments.typedefs else []
    headers = [f"{arguments.include}/{header}" for header in arguments.headers]
    declarations = output_of(
        arguments.clang,
        "-xc++",
        "-E",
        "-P",
        *internal,
        "-I",
        arguments.include,
        *headers,
    )

    parts = [f'#include "{arguments.face}"\n\nnamespace wis::client {{\n']
    parts += entry_points(
        symbols,
        read_description(Path(arguments.description)),
        read_prototypes(declarations),
    )
    parts += error_table(declarations, arguments.errors)
    if arguments.typedefs:
        parts += version_table(symbols, Path(arguments.typedefs).read_text())
    Path(arguments.output).write_text("".join(parts) + "}\n")


if __name__ == "__main__":
    main()
