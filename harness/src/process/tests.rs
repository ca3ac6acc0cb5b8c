//! Each guarantee of the sandbox, under each combination of layers that works here.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use super::*;

fn create_job<'a>(script: &str, directory: &'a TempDirectory, limits: Limits) -> Job<'a> {
    Job::new(Path::new("/bin/bash"), &["-c", script], directory, limits)
}

/// Returns the combinations that other machines would offer, as far as this one can imitate them.
fn list_sandboxes() -> &'static [Layers] {
    static SANDBOXES: LazyLock<Vec<Layers>> = LazyLock::new(|| {
        let disabled =
            ["", "user", "namespaces", "namespaces,bubblewrap", "namespaces,bubblewrap,user"];
        let mut sandboxes =
            disabled.map(|names| select_layers(Layers::exclude_names(names))).to_vec();
        sandboxes.retain(|layers| layers.confines_files());
        sandboxes.dedup();
        sandboxes
    });
    assert!(!SANDBOXES.is_empty(), "this machine has no namespaces, bubblewrap or Landlock");
    &SANDBOXES
}

fn run_script(layers: Layers, script: &str, readable: &[PathBuf]) -> String {
    let directory = TempDirectory::new().unwrap();
    let job = Job { readable, ..create_job(script, &directory, Limits::TOOL) };
    String::from_utf8(run_with_layers(&job, layers).unwrap().stdout).unwrap()
}

#[track_caller]
fn assert_output_in_each_sandbox(script: &str, readable: &[PathBuf], expected: &str) {
    for &layers in list_sandboxes() {
        assert_eq!(run_script(layers, script, readable), expected, "{layers}");
    }
}

fn create_public_directory() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::set_permissions(directory.path(), fs::Permissions::from_mode(0o777)).unwrap();
    directory
}

#[test]
fn collects_both_streams_past_the_size_of_a_pipe() {
    let script = "head -c 300000 /dev/zero >/dev/stderr; head -c 200000 /dev/zero; exit 3";
    let output =
        run_job(&create_job(script, &TempDirectory::new().unwrap(), Limits::TOOL)).unwrap();
    assert_eq!(output.exit_reason, ExitReason::Exited(3));
    assert_eq!((output.stdout.len(), output.stderr.len()), (200_000, 300_000));
}

#[test]
fn kills_descendants_in_other_groups_and_sessions() {
    let duration = format!("600.{}", std::process::id());
    let script =
        format!("setsid sleep {duration} & set -m; sleep {duration} & sleep 0.1; echo done");
    assert_output_in_each_sandbox(&script, &[], "done\n");
    for process in session::list_processes("/proc".as_ref()) {
        let command = fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
        assert_ne!(command, format!("sleep\0{duration}\0"));
    }
}

#[test]
fn each_limit_stops_the_job_and_is_named() {
    let time = Duration::from_millis(100);
    let short = Limits { time, ..Limits::TOOL };
    let small =
        Limits { memory_bytes: 32 << 20, disk_bytes: 1 << 20, processes: 8, ..Limits::TOOL };
    let write_three_files = "for f in a b c; do head -c 500K /dev/zero >$f; done; sleep 600";
    let cases = [
        ("exec >&- 2>&-; sleep 600", short, Limit::Time(time)),
        ("set -m; while :; do :; done & wait", short, Limit::Time(time)),
        ("yes", Limits { output_bytes: 1000, ..small }, Limit::Output(1000)),
        ("head -c 200M /dev/zero | tail | sleep 600", small, Limit::Memory(32 << 20)),
        ("head -c 2M /dev/zero >big; sleep 600", small, Limit::Disk(1 << 20)),
        (write_three_files, small, Limit::Disk(1 << 20)),
        (
            "sleep 0.1; exec sh -c 'for _ in `seq 20`; do sleep 600 & done; wait'",
            small,
            Limit::Processes(8),
        ),
        ("for _ in {1..20}; do sleep 600 & done; wait", small, Limit::Processes(8)),
    ];
    for &layers in list_sandboxes() {
        for (script, limits, limit) in cases {
            let directory = TempDirectory::new().unwrap();
            let output = run_with_layers(&create_job(script, &directory, limits), layers).unwrap();
            assert_eq!(output.exit_reason, ExitReason::OverLimit(limit), "{layers}: {script}");
        }
    }
}

#[test]
fn reads_only_the_view_and_changes_only_its_directory() {
    let (own, other) = (create_public_directory(), create_public_directory());
    let (own, other) = (own.path(), other.path());
    fs::create_dir(own.join("golden")).unwrap();
    let files =
        [own.join("library"), own.join("golden/answer"), own.join("key"), other.join("rubric")];
    for file in &files {
        fs::write(file, format!("{}\n", file.file_name().unwrap().display())).unwrap();
    }
    std::os::unix::fs::symlink("golden/answer", own.join("shortcut")).unwrap();
    deny_path(&own.join("golden"));
    deny_path(&own.join("key"));
    let read_state = || {
        let metadata = files.each_ref().map(|file| file.metadata().unwrap());
        metadata.map(|it| (it.len(), it.permissions(), it.modified().unwrap()))
    };
    let original_state = read_state();
    let (own_path, other_path) = (own.display(), other.display());
    let script = format!(
        "echo own >file; cat file {own_path}/{{library,golden/answer,shortcut,key}} {other_path}/rubric
         cat /etc/shadow; ls /.sandbox/jobs; ln {other_path}/rubric link && cat link
         echo >>{own_path}/library; echo >{other_path}/new; ln -s {own_path}/library symlink
         chmod 600 {other_path}/rubric symlink; touch -d 2001-01-01 {own_path}/library
         perl -e 'open F, q(symlink); chmod 0600, *F'"
    );
    assert_output_in_each_sandbox(&script, &[own.to_owned()], "own\nlibrary\n");
    assert_eq!(read_state(), original_state);
    assert!(!other.join("new").exists());
}

#[test]
fn changes_modes_and_times_of_its_own_files() {
    let script = "touch a; chmod 777 a; install -m 555 a b; touch -d @86400 b; cp -p b c
                  mkdir d; mv c d; stat -c '%a' a; stat -c '%a %Y' d/c";
    assert_output_in_each_sandbox(script, &[], "777\n555 86400\n");
}

#[test]
fn process_groups_and_signals_work() {
    let script = "timeout 0.1 sleep 600; echo $?; perl -MPOSIX -e abort; echo $?
                  sleep 600 & kill $!; wait $!; echo $?";
    assert_output_in_each_sandbox(script, &[], "124\n134\n143\n");
}

#[test]
fn namespaces_provide_private_directories_and_loopback() {
    let name = format!("uscheck-test-{}", std::process::id());
    let script = format!(
        "for d in /tmp /var/tmp /dev/shm ~; do [ -e $d/{name} ] || touch $d/{name} && echo new; done
         ls /tmp/{name}-* 2>/dev/null; touch /tmp/{name}-$$
         perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => q(127.0.0.1));
             IO::Socket::INET->new(q(127.0.0.1:) . $s->sockport) and print qq(connected\\n)'"
    );
    let sandboxes = list_sandboxes().iter().filter(|layers| layers.has_namespaces());
    for &layers in sandboxes.flat_map(|layers| [layers, layers]) {
        assert_eq!(run_script(layers, &script, &[]), "new\nnew\nnew\nnew\nconnected\n", "{layers}");
    }
    assert!(!Path::new("/tmp").join(name).exists());
}

#[test]
fn namespaces_provide_an_account_and_terminals() {
    let script = "whoami >/dev/null && id -gn >/dev/null && script -qc tty /dev/null";
    for &layers in list_sandboxes().iter().filter(|layers| layers.has_namespaces()) {
        assert!(run_script(layers, script, &[]).contains("/dev/pts/"), "{layers}");
    }
}

#[test]
fn runs_a_private_program_through_symlinks_and_parent_components() {
    let parent = tempfile::tempdir().unwrap();
    let path = |name: &str| parent.path().join(name);
    ["real", "sibling"].iter().for_each(|name| fs::create_dir(path(name)).unwrap());
    fs::write(path("real/tool"), "#!/bin/sh\n[ -r \"$0\" ] && echo ran\n").unwrap();
    fs::set_permissions(path("real/tool"), fs::Permissions::from_mode(0o700)).unwrap();
    std::os::unix::fs::symlink("real", path("link")).unwrap();
    await_starts();
    let script = path("sibling/../link/tool").display().to_string();
    assert_output_in_each_sandbox(&script, &[path("sibling/../link")], "ran\n");
}

#[test]
fn cannot_reach_our_listener_environment_or_process() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, our_id) = (listener.local_addr().unwrap().port(), std::process::id());
    let script = format!(
        "(: >/dev/tcp/127.0.0.1/{port}) && echo connected; kill -0 {our_id} && echo signaled
         head -c 9 /proc/{our_id}/environ; ls /proc/1/root/.sandbox; echo \"[$CARGO_MANIFEST_DIR]\""
    );
    assert_output_in_each_sandbox(&script, &[], "[]\n");
    assert!(run_script(Layers::NONE, &script, &[]).starts_with("connected\nsignaled\n"));
}

#[test]
fn missing_layers_are_gaps() {
    assert_eq!(Layers::NONE.list_gaps(&[]).len(), 2);
    assert!(Layers { namespaces: true, ..Layers::NONE }.list_gaps(&[]).is_empty());
    let landlock = Layers { landlock: true, seccomp: true, ..Layers::NONE };
    assert!(landlock.list_gaps(&[])[0].contains("modes and times"));
    let private = TempDirectory::new().unwrap();
    let gaps = Layers { user: true, ..Layers::NONE }.list_gaps(&[private.path().to_owned()]);
    assert!(gaps.last().unwrap().contains("root's rights"));
}

#[test]
fn a_file_just_written_can_run_while_another_job_starts() {
    let directory = TempDirectory::new().unwrap();
    let program = directory.path().join("true");
    fs::copy("/usr/bin/true", &program).unwrap();
    let inherited = fs::File::options().append(true).open(&program).unwrap();
    let (sender, has_begun) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let _start_guard = cleanup::begin_start();
        sender.send(()).unwrap();
        std::thread::sleep(Duration::from_millis(200));
        drop(inherited);
    });
    has_begun.recv().unwrap();
    await_starts();
    assert!(run(&program, &["now"], &directory, Limits::TOOL).unwrap().succeeded());
}
