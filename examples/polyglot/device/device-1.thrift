// The service as the device has it.

namespace py device

enum Power { MAINS = 1, BATTERY = 2 }

struct Status {
  1: required string name
  2: required Power power
  3: list<i32> temperatures
}

exception Refused {
  1: string reason
}

service Device {
  Status status()
  void reboot(1: i32 delayS) throws (1: Refused refused)
}
