"""Offsets to member names, and addresses to symbols, in real nvcc binaries."""

import re
import subprocess

import pytest
from names_probe import answers, cuda_program, install, needs_helper

pytestmark = needs_helper

OTHER, POINTER, REFERENCE, FUNCTION, VTABLE, THIS = range(6)
BUILDS = ["", "-O3", "-G -rdc=true -Xcompiler -gdwarf-4"]

RELAX = "_Z5relaxP5Grain"
POTENTIAL = "_Z9potentiali4Grid"
ROWS = "_Z4rowsPPfPKd"
WALK = "_Z4walkP4NodeP6Packet"
MIXED = "_Z5mixed6Tagged7DerivedPK5Shape"
BY_REFERENCE = "_Z12by_referenceRK4CellRf"
SUM = "_Z3sumIKdEviN2ns4SpanIT_EE"
RAIN = "_Z4eachIZN9Reservoir4rainEPf4CellEUlvE{}_EvT_"
DRAIN = "_Z4heldIZN9Reservoir5drainEPiPsEUlvE{}_Ev6HolderIT_E"

# query: path, type, kind
FOUND = {
    f"{RELAX} 0 0": ("", "Grain*", POINTER),
    f"{RELAX} 0 0 32": ("[0].contacts", "Contact*", POINTER),
    f"{RELAX} 0 0 128": ("[2].contacts", "Contact*", POINTER),
    f"{RELAX} 0 0 -16": ("[-1].contacts", "Contact*", POINTER),
    f"{RELAX} 0 0 16": ("[0].position[2]", "double", OTHER),
    f"{POTENTIAL} 1 8 8": ("cells[0].charge", "float*", POINTER),
    f"{POTENTIAL} 1 104": ("corners[1][2].charge", "float*", POINTER),
    f"{ROWS} 0 0 24": ("[3]", "float*", POINTER),
    f"{ROWS} 1 0": ("", "const real*", POINTER),
    f"{WALK} 0 0 0 0 8": ("[0].next->next->data", "float*", POINTER),
    f"{WALK} 1 0 24": ("[0].parts[2]", "int*", POINTER),
    f"{MIXED} 0 8": ("text", "const char*", POINTER),
    f"{MIXED} 1 0": ("inherited", "int*", POINTER),
    f"{MIXED} 1 8": ("second", "short int*", POINTER),
    f"{MIXED} 1 24": ("weigh", "float (*)(float, int)", FUNCTION),
    f"{MIXED} 1 32": ("rows", "float (*)[4]", POINTER),
    f"{MIXED} 1 32 20": ("rows[1][1]", "float", OTHER),
    f"{MIXED} 1 40": ("opaque", "void*", POINTER),
    f"{MIXED} 2 0 0": ("[0].vptr", "vtable pointer of Shape", VTABLE),
    f"{MIXED} 2 0 8": ("[0].sides", "float*", POINTER),
    f"{BY_REFERENCE} 0 0": ("", "const Cell&", REFERENCE),
    f"{BY_REFERENCE} 0 0 8": ("charge", "float*", POINTER),
    f"{BY_REFERENCE} 1 0": ("", "float&", REFERENCE),
    "c_linkage 0 8": ("charge", "float*", POINTER),
    "c_linkage 1 0": ("", "Cell&", REFERENCE),
    f"{SUM} 1 8": ("data", "const double*", POINTER),
    f"{RAIN.format('')} 0 0": ("capture 1 (this)", "Reservoir*", THIS),
    f"{RAIN.format('')} 0 0 8": ("capture 1 (this)->level", "float*", POINTER),
    f"{RAIN.format('')} 0 8": ("capture 2", "float*", POINTER),
    f"{RAIN.format('')} 0 24": ("capture 3.charge", "float*", POINTER),
    f"{RAIN.format(0)} 0 0": ("capture 1 (inflow)", "float*", POINTER),
    f"{RAIN.format(0)} 0 8": ("capture 2 (this)", "Reservoir*", THIS),
    f"{RAIN.format(1)} 0 0": ("capture 1", "Reservoir*", POINTER),
    "settings - 8": ("cells", "Cell*", POINTER),
    "shared_cell - 8": ("charge", "float*", POINTER),
    "_ZN2ns7currentE - 0 24": ("[1].charge", "float*", POINTER),
}
UNEXPLAINED = [
    f"{RELAX} 0 0 28",  # padding
    f"{RELAX} 0 8",
    f"{RELAX} 0 -8",
    f"{RELAX} 1 0",
    f"{RELAX} 0",
    f"{MIXED} 1 40 0",  # behind a void*
    f"{BY_REFERENCE} 0 0 24",
    "_Z7missingv 0 0",
    "missing - 0",
]


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return install(tmp_path_factory.mktemp("tree"))


@pytest.fixture(scope="module", params=BUILDS)
def program(request):
    return cuda_program("members.cu", "-g", *request.param.split())


def members(probe, program, *queries):
    return answers(probe, program, "members", *queries)


def registered_name(program, pattern):
    """A name that holds the compiler's id for the file, as the runtime gets it."""
    return re.search(rb"\0((?:__nv_static_\w+)?" + pattern + rb")\0", program.read_bytes())[
        1
    ].decode()


def test_paths_types_and_kinds(probe, program):
    found = members(probe, program, *FOUND)
    assert {m["query"]: (m["path"], m["type"], m["kind"]) for m in found} == FOUND
    assert [m["in_lambda"] for m in found] == [int("capture" in m["path"]) for m in found]


def test_what_the_types_do_not_explain_gets_no_name(probe, program):
    assert [m["query"] for m in members(probe, program, *UNEXPLAINED) if m["path"] is None] == (
        UNEXPLAINED
    )


def test_names_and_sizes(probe, program):
    queries = [f"{RELAX} 0 0 32", f"{WALK} 1 0 24", f"{SUM} 1 8", f"{RAIN.format('')} 0 8"]
    found = members(probe, program, *queries)
    assert [(m["name"], m["element_size"], m["parameter"]) for m in found] == [
        ("contacts", 48, ""),
        ("parts", 8, ""),
        ("data", 0, "values"),
        ("capture 2", 0, "body"),
    ]


def test_names_local_to_a_file(probe, program):
    queries = [
        registered_name(program, rb"_Z10file_local4Cell") + " 0 8",
        registered_name(program, rb"_ZN\d+_GLOBAL__N_\w+7unnamedE4Cell") + " 0 8",
        registered_name(program, rb"_ZN\d+_INTERNAL_\w+2ns6hiddenE") + " - 8",
    ]
    assert [m["path"] for m in members(probe, program, *queries)] == ["charge"] * 3


def test_only_the_stack_tells_nested_lambdas_apart(probe, program):
    query = f"{DRAIN.format(0)} 0 8"
    assert members(probe, program, query)[0]["path"] is None
    at_launch = answers(probe, program, "launch", query)[-1]
    assert (at_launch["path"], at_launch["type"]) == ("inner.capture 1", "short int*")


def test_symbols(probe, program):
    found = answers(probe, program, "symbols")
    assert {s["label"]: (s["symbol"], s["offset"], s["shadow"]) for s in found} == {
        "shadow": ("letter_counts", 8, 1),
        "constant": ("settings", 0, 1),
        "static": ("host_table", 4, 0),
        "local": ("name_symbols()::calls", 0, 0),
        "function": ("never_called(Reservoir)", 0, 0),
        "vtable": ("vtable for Shape", 16, 0),
        "library": ("strtok", 0, 0),
        "stack": (None, 0, 0),
    }


def test_advice_without_debug_info(probe, tmp_path):
    bare = tmp_path / "bare"
    subprocess.run(["objcopy", "--strip-debug", cuda_program("members.cu", "-g"), bare], check=True)
    (member,) = members(probe, bare, f"{RELAX} 0 0 32")
    assert member["path"] is None
    assert "-g" in member["advice"]
