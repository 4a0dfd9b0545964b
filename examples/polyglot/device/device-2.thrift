// The host's newer version. The new field and the new method break nothing, but the new type of
// delayS does: the device skips that argument, and reboots at once.

enum Power { MAINS = 1, BATTERY = 2 }

struct Status {
  1: required string name
  2: required Power power
  3: list<i32> temperatures
  4: optional string firmware
}

exception Refused {
  1: string reason
}

service Device {
  Status status()
  void reboot(1: i64 delayS) throws (1: Refused refused)
  void identify()
}
