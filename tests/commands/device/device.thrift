// Its ids are those that the checks give to unknown fields where they are free.
union Sink { 1: i32 port, 2: string path }
struct Tag { 1: string name }
struct Config {
  1: required string name,
  2: binary key,
  3: Sink sink,
  4: set<Tag> tags,
  5: list<Config> parts,
  12: double gain,
  13: optional string unset13,
  15: optional string unset15,
  17: optional i32 unset17,
  32767: map<string, i32> limits,
}

service Device {
  void store(1: Config config, 12: string unset12)
  Config load()
  oneway void log(1: string line)
}
