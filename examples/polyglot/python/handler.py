"""What the service answers, whichever library carries it."""

from typing import Any


class Handler:
    def __init__(self, types: Any) -> None:
        """`types` is the module of the service's structs and exceptions."""
        self.types = types

    def echo(self, thing: object) -> object:
        return thing

    testBool = testByte = testI32 = testI64 = testDouble = testString = testBinary = echo
    testStruct = testNest = testEnum = testTypedef = echo
    testList = testSet = testMap = testStringMap = echo

    def testVoid(self) -> None:
        pass

    def testOneway(self, seconds: int) -> None:
        pass

    def testMapMap(self, hello: int) -> dict[int, dict[int, int]]:
        return {sign * 4: {sign * n: sign * n for n in range(1, 5)} for sign in (-1, 1)}

    def testInsanity(self, argument: object) -> dict[int, dict[int, object]]:
        return {1: {2: argument, 3: argument}, 2: {6: self.types.Insanity()}}

    def testMulti(self, byte: int, i32: int, i64: int, *unused: object) -> object:
        return self.types.Xtruct("Hello2", byte, i32, i64)

    def testException(self, kind: str) -> None:
        if kind == "Xception":
            raise self.types.Xception(1001, kind)
        if kind == "TException":
            raise self.undeclared(kind)

    def undeclared(self, message: str) -> Exception:
        return RuntimeError(message)

    def testMultiException(self, kind: str, text: str) -> object:
        if kind == "Xception":
            raise self.types.Xception(1001, "This is an Xception")
        if kind == "Xception2":
            raise self.types.Xception2(2002, self.types.Xtruct("This is an Xception2"))
        return self.types.Xtruct(text)

    def secondtestString(self, thing: str) -> str:
        return f'testString("{thing}")'

    def to_text(self, thing: object) -> str:
        return str(thing).lower()

    boolToText = i16ToText = i64ToText = doubleToText = to_text
    textToI16 = textToI64 = int
    textToDouble, textToBinary = float, bytes.fromhex

    def textToBool(self, text: str) -> bool:
        return text == "true"

    def boolListToText(self, thing: list[bool]) -> str:
        return ",".join(map(self.to_text, thing))

    def textToBoolList(self, text: str) -> list[bool]:
        return [word == "true" for word in text.split(",")]

    def binaryToText(self, thing: bytes) -> str:
        return thing.hex()
