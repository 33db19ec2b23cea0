//! A cap on the binary's memory, as `ulimit -v` sets it.

use std::process::Command;

#[cfg(target_os = "linux")]
pub fn to_two_gigabytes(command: &mut Command) -> &mut Command {
    use std::os::unix::process::CommandExt;

    const CAP: libc::rlimit = libc::rlimit { rlim_cur: 2 << 30, rlim_max: 2 << 30 };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(|| match libc::setrlimit(libc::RLIMIT_AS, &CAP) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    }
}

/// Other systems do not enforce this cap.
#[cfg(not(target_os = "linux"))]
pub fn to_two_gigabytes(command: &mut Command) -> &mut Command {
    command
}
