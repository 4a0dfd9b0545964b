// The service that thrift-cross tests. On the wire it is Apache Thrift's ThriftTest, with some
// optional methods added. A method returns its argument, unless a comment says otherwise.

enum Numberz { ONE = 1, TWO = 2, THREE = 3, FIVE = 5, SIX = 6, EIGHT = 8 }
typedef i64 UserId

struct Xtruct { 1: string string_thing, 4: i8 byte_thing, 9: i32 i32_thing, 11: i64 i64_thing }
struct Xtruct2 { 1: i8 byte_thing, 2: Xtruct struct_thing, 3: i32 i32_thing }
struct Insanity { 1: map<Numberz, UserId> userMap, 2: list<Xtruct> xtructs }
exception Xception { 1: i32 errorCode, 2: string message }
exception Xception2 { 1: i32 errorCode, 2: Xtruct struct_thing }

service ThriftTest {
  // Base types: bit 1 of a client's exit status.

  void testVoid()
  bool testBool(1: bool thing)
  i8 testByte(1: i8 thing)
  i32 testI32(1: i32 thing)
  i64 testI64(1: i64 thing)
  double testDouble(1: double thing)
  string testString(1: string thing)
  binary testBinary(1: binary thing)
  // Optional. If your compiler lacks the type, delete every line that has the word uuid.
  uuid testUuid(1: uuid thing)
  // Gets no reply. It need not sleep.
  oneway void testOneway(1: i32 secondsToSleep)

  // Structs: bit 2.

  Xtruct testStruct(1: Xtruct thing)
  Xtruct2 testNest(1: Xtruct2 thing)
  Numberz testEnum(1: Numberz thing)
  UserId testTypedef(1: UserId thing)
  // Returns {1: {TWO: argument, THREE: argument}, 2: {SIX: nothing}}, where nothing is an Insanity
  // whose two fields are each unset or empty.
  map<UserId, map<Numberz, Insanity>> testInsanity(1: Insanity argument)
  // Returns string_thing "Hello2", byte_thing arg0, i32_thing arg1 and i64_thing arg2.
  Xtruct testMulti(
    1: i8 arg0, 2: i32 arg1, 3: i64 arg2, 4: map<i16, string> arg3, 5: Numberz arg4, 6: UserId arg5
  )

  // Containers: bit 4.

  list<i32> testList(1: list<i32> thing)
  set<i32> testSet(1: set<i32> thing)
  map<i32, i32> testMap(1: map<i32, i32> thing)
  map<string, string> testStringMap(1: map<string, string> thing)
  // Returns {-4: {-4: -4, -3: -3, -2: -2, -1: -1}, 4: {1: 1, 2: 2, 3: 3, 4: 4}}.
  map<i32, map<i32, i32>> testMapMap(1: i32 hello)

  // Exceptions: bit 8.

  // "Xception":   throws Xception with errorCode 1001 and message "Xception".
  // "TException": throws something undeclared, which goes out as a TApplicationException.
  // Otherwise:    returns.
  void testException(1: string arg) throws (1: Xception err1)
  // By arg0. In both Xtructs the three numbers are each unset or 0.
  // "Xception":  throws Xception with errorCode 1001 and message "This is an Xception".
  // "Xception2": throws Xception2 with errorCode 2002 and a struct_thing whose string_thing is
  //              "This is an Xception2".
  // Otherwise:   returns an Xtruct whose string_thing is arg1.
  Xtruct testMultiException(1: string arg0, 2: string arg1)
    throws (1: Xception err1, 2: Xception2 err2)

  // Optional: values to text and back. An echo hides a mistake that reading and writing share, and
  // these show it. Use your language's own conversions, not your Thrift library's.

  // "true" or "false".
  string boolToText(1: bool thing)
  bool textToBool(1: string text)
  // Joined by commas: "true,false,false".
  string boolListToText(1: list<bool> thing)
  list<bool> textToBoolList(1: string text)
  // Decimal: "-42".
  string i16ToText(1: i16 thing)
  i16 textToI16(1: string text)
  string i64ToText(1: i64 thing)
  i64 textToI64(1: string text)
  // Any decimal text that gives the number again: "-1.5", "-1.500000" or "-15e-1".
  string doubleToText(1: double thing)
  double textToDouble(1: string text)
  // Two hex digits a byte: "00ff".
  string binaryToText(1: binary thing)
  binary textToBinary(1: string text)
  // A uuid's usual text: "00112233-4455-6677-8899-aabbccddeeff".
  string uuidToText(1: uuid thing)
  uuid textToUuid(1: string text)
}

// Served beside ThriftTest when the protocol is multiplexed.
service SecondService {
  // For the thing abc, returns testString("abc").
  string secondtestString(1: string thing)
}
