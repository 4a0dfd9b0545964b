"""What a client calls and expects, whichever library carries it."""

import sys
from collections.abc import Callable
from typing import Any

BASE_TYPES, STRUCTS, CONTAINERS, EXCEPTIONS = 1, 2, 4, 8


def check(group: int, name: str, received: object, expected: object) -> int:
    """Gives the bit of the exit status, if the two differ."""
    if received == expected:
        return 0
    print(f"{name}: expected {expected!r}, received {received!r}")
    return group


def call_all(client: Any, types: Any) -> int:
    xtruct = types.Xtruct("näme", -128, 2**31 - 1, -(2**63))
    echoes: list[tuple[int, str, object]] = [
        (BASE_TYPES, "testBool", True),
        (BASE_TYPES, "testByte", -128),
        (BASE_TYPES, "testI32", -(2**31)),
        (BASE_TYPES, "testI64", 2**63 - 1),
        (BASE_TYPES, "testDouble", 0.1 + 0.2),
        (BASE_TYPES, "testDouble", 250.0),
        (BASE_TYPES, "testString", 'a/"é" 日本 😀 \\'),
        (BASE_TYPES, "testBinary", bytes(range(256))),
        (STRUCTS, "testStruct", xtruct),
        (STRUCTS, "testNest", types.Xtruct2(1, xtruct, 2)),
        (STRUCTS, "testEnum", 5),
        (STRUCTS, "testTypedef", 2**40),
        (CONTAINERS, "testList", list(range(-100, 100))),
        (CONTAINERS, "testMap", {1: -1, -2: 2}),
        (CONTAINERS, "testStringMap", {"a": "", "é": "b"}),
    ]
    client.testVoid()
    status = 0
    for group, name, value in echoes:
        status |= check(group, name, getattr(client, name)(value), value)
    status |= check(CONTAINERS, "testSet", set(client.testSet({3, -1, 4})), {3, -1, 4})
    insanity = types.Insanity({5: 5}, [xtruct])
    twice = {2: insanity, 3: insanity}
    status |= check(STRUCTS, "testInsanity", client.testInsanity(insanity)[1], twice)
    multi = client.testMulti(1, 2, 3, {4: "four"}, 5, 6)
    status |= check(STRUCTS, "testMulti", multi, types.Xtruct("Hello2", 1, 2, 3))
    status |= check(CONTAINERS, "testMapMap", client.testMapMap(1)[4], {1: 1, 2: 2, 3: 3, 4: 4})
    try:
        thrown = client.testException("Xception")
    except types.Xception as error:
        thrown = (error.errorCode, error.message)
    status |= check(EXCEPTIONS, "testException", thrown, (1001, "Xception"))
    returned = client.testMultiException("", "a").string_thing
    return status | check(EXCEPTIONS, "testMultiException", returned, "a") | call_text(client)


def call_text(client: Any) -> int:
    conversions: list[tuple[str, object, object]] = [
        ("boolToText", True, "true"),
        ("textToBoolList", "true,false", [True, False]),
        ("textToI16", "-258", -258),
        ("textToI64", "-4328719365", -4328719365),
        ("textToDouble", "-1.5", -1.5),
        ("binaryToText", b"\x00\xff", "00ff"),
    ]
    results = (
        check(BASE_TYPES, n, getattr(client, n)(sent), back) for n, sent, back in conversions
    )
    return max(results)


def exit_with(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except Exception as error:  # noqa: BLE001
        # Python's own status for this, 1, would read as "base types".
        print(f"could not finish: {error!r}")
        sys.exit(64)
