// The service as the device has it.

struct Status {
  1: required i32 uptimeS
}

service Device {
  Status status()
  /** Gives the delay that the device has understood. */
  i32 reboot(1: i32 delayS)
}
