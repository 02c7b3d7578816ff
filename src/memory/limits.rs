//! The default for `--memory`, derived from the RAM size, cgroup limits and resource limits.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

const MIB: usize = 1 << 20;

const MIN_DEFAULT_BYTES: usize = 4 * MIB;

/// What a default container has left beside the JVM, shared with a combiner process.
const HADOOP_TASK_BYTES: usize = 64 * MIB;

/// The part of a process's share of a limit that is kept for memory outside `--memory`.
const PROCESS_OVERHEAD_BYTES: usize = 48 * MIB;

/// Returns the default for `--memory` in bytes.
pub fn default_memory(is_hadoop_task: bool, thread_count: usize) -> usize {
    let preferred_bytes = if is_hadoop_task {
        HADOOP_TASK_BYTES
    } else {
        compute_machine_default(thread_count, get_ram_bytes())
    };
    let cgroups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let cgroup_limit = read_cgroup_limit(Path::new("/sys/fs/cgroup"), &cgroups);
    let limits = [getrlimit(Resource::As).current, getrlimit(Resource::Data).current, cgroup_limit];
    let Some(limit) = limits.into_iter().flatten().min() else { return preferred_bytes };
    // Both processes of `wc-map | wc-reduce` must fit within the limit.
    let process_bytes = usize::try_from(limit / 2).unwrap_or(usize::MAX);
    process_bytes.saturating_sub(PROCESS_OVERHEAD_BYTES).clamp(MIN_DEFAULT_BYTES, preferred_bytes)
}

/// Returns `usize::MAX` if the size is unknown.
fn get_ram_bytes() -> usize {
    // SAFETY: this call takes no pointers.
    let page_count = usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) });
    page_count.map_or(usize::MAX, |count| count.saturating_mul(rustix::param::page_size()))
}

fn compute_machine_default(thread_count: usize, ram_bytes: usize) -> usize {
    (thread_count.max(2) * 512 * MIB).min(ram_bytes / 4).max(MIN_DEFAULT_BYTES)
}

/// Returns the lowest memory limit of the cgroups in `cgroups`, the text of /proc/self/cgroup, and
/// of their ancestors. It supports cgroup versions 1 and 2.
fn read_cgroup_limit(mount_point: &Path, cgroups: &str) -> Option<u64> {
    let mut limits = Vec::new();
    for line in cgroups.lines() {
        let Some((_, entry)) = line.split_once(':') else { continue };
        let Some((controllers, cgroup_path)) = entry.split_once(":/") else { continue };
        let (directory, file_names) = match controllers {
            "" => (mount_point.to_owned(), ["memory.max", "memory.high"]),
            // In a container, only memory.stat has the limits of the ancestors.
            "memory" => (mount_point.join("memory"), ["memory.limit_in_bytes", "memory.stat"]),
            _ => continue,
        };
        for ancestor in Path::new(cgroup_path).ancestors() {
            for file_name in file_names {
                limits.extend(read_limit_file(&directory.join(ancestor).join(file_name)));
            }
        }
    }
    limits.into_iter().min()
}

fn read_limit_file(path: &Path) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.trim_start_matches("hierarchical_memory_limit ").parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_grows_with_the_thread_count_up_to_a_quarter_of_the_ram() {
        assert_eq!(compute_machine_default(1, 24_000 * MIB), 1024 * MIB);
        assert_eq!(compute_machine_default(8, 24_000 * MIB), 4096 * MIB);
        assert_eq!(compute_machine_default(64, 24_000 * MIB), 6000 * MIB);
        assert_eq!(compute_machine_default(2, 512 * MIB), 128 * MIB);
    }

    #[test]
    fn the_lowest_limit_of_a_cgroup_and_its_ancestors_applies() {
        let mount_point = tempfile::tempdir().unwrap();
        for (relative_path, content) in [
            ("a/memory.max", "900\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.max", "5000\n"),
            ("d/memory.high", "800\n"),
            ("memory/memory.limit_in_bytes", "700\n"),
            ("memory/e/memory.stat", "cache 5\nhierarchical_memory_limit 600\n"),
        ] {
            let path = mount_point.path().join(relative_path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        let read_limit = |cgroups| read_cgroup_limit(mount_point.path(), cgroups);
        assert_eq!(read_limit("0::/a/b/c\n"), Some(900));
        assert_eq!(read_limit("0::/\n"), None);
        assert_eq!(read_limit("0::/d\n"), Some(800));
        assert_eq!(read_limit("4:memory:/e\n"), Some(600));
        // In a container, version 1 lists a cgroup of the host, and mounts it at the root.
        assert_eq!(read_limit("5:cpu:/a\n4:memory:/docker/x\n"), Some(700));
    }
}
