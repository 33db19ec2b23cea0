//! Workspaces on disk: settings, build files, archives and the JDK.
