// The host's newer version. It adds an optional field and a method, which breaks nothing.

struct Status {
  1: required i32 uptimeS
  2: optional string name
}

service Device {
  Status status()
  /** Gives the delay that the device has understood. */
  i32 reboot(1: i32 delayS)
  void identify()
}
