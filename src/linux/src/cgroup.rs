//! The limits on memory and processes of the runner's control groups, version 1 or 2.

use crate::procfs;
use std::path::{Path, PathBuf};
use thrift_cross_engine::Memory;

/// The files of a group's limit and usage, and the key of the page cache that it can give back.
const MEMORY_FILES: [[&str; 3]; 3] = [
    ["memory.max", "memory.current", "inactive_file"],
    ["memory.high", "memory.current", "inactive_file"],
    ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"],
];

struct MemoryLimit {
    bytes: u64,
    usage: PathBuf,
    cache_key: &'static str,
}

pub(crate) struct Cgroups {
    memory: Vec<MemoryLimit>,
    /// How many more threads and processes were allowed at the start.
    pub spare_tasks: Option<u64>,
}

fn number(file: &Path) -> Option<u64> {
    procfs::read(file).trim().parse().ok()
}

impl Cgroups {
    /// Memory limits above `machine_bytes` are left out.
    pub fn of_runner(machine_bytes: u64) -> Self {
        Self::read(Path::new("/sys/fs/cgroup"), &procfs::read("/proc/self/cgroup"), machine_bytes)
    }

    fn read(root: &Path, memberships: &str, machine_bytes: u64) -> Self {
        // A limit on any enclosing group holds too. In a container only the outermost may exist.
        let mut folders = Vec::new();
        for line in memberships.lines() {
            if let [_, controller @ ("" | "memory" | "pids"), path] =
                line.splitn(3, ':').collect::<Vec<_>>()[..]
            {
                let groups = Path::new(path.trim_start_matches('/')).ancestors();
                folders.extend(groups.map(|group| root.join(controller).join(group)));
            }
        }
        let limits = |folder: &PathBuf| {
            MEMORY_FILES.map(|[limit, usage, cache_key]| {
                let bytes = number(&folder.join(limit)).filter(|&bytes| bytes < machine_bytes)?;
                Some(MemoryLimit { bytes, usage: folder.join(usage), cache_key })
            })
        };
        let spare_tasks = |folder: &PathBuf| {
            Some(
                number(&folder.join("pids.max"))?
                    .saturating_sub(number(&folder.join("pids.current"))?),
            )
        };
        Self {
            memory: folders.iter().flat_map(limits).flatten().collect(),
            spare_tasks: folders.iter().filter_map(spare_tasks).min(),
        }
    }

    /// The memory of each group that has a limit.
    pub fn memory(&self) -> impl Iterator<Item = Memory> {
        self.memory.iter().map(|limit| {
            let statistics = procfs::read(limit.usage.with_file_name("memory.stat"));
            let cache = procfs::value_of(&statistics, limit.cache_key).unwrap_or(0);
            let used = number(&limit.usage).unwrap_or(0).saturating_sub(cache);
            Memory { available_bytes: limit.bytes.saturating_sub(used), total_bytes: limit.bytes }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(memberships: &str, files: &[(&str, &str)]) -> (Vec<Memory>, Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let groups = Cgroups::read(root.path(), memberships, 1 << 30);
        (groups.memory().collect(), groups.spare_tasks)
    }

    #[test]
    fn version_2_takes_the_limits_of_enclosing_groups() {
        let files = [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "700\n"),
            ("a/memory.stat", "active_file 1\ninactive_file 200\n"),
            ("a/b/pids.max", "100\n"),
            ("a/b/pids.current", "30\n"),
        ];
        let memory = Memory { available_bytes: 500, total_bytes: 1000 };
        assert_eq!(read("0::/a/b\n", &files), (vec![memory], Some(70)));
    }

    #[test]
    fn version_1_in_a_container_has_only_its_root() {
        let files =
            [("memory/memory.limit_in_bytes", "800"), ("memory/memory.usage_in_bytes", "300")];
        let memory = Memory { available_bytes: 500, total_bytes: 800 };
        assert_eq!(read("4:memory:/docker/1\n3:cpu:/\n", &files), (vec![memory], None));
    }
}
