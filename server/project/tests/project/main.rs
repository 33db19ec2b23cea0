mod builds;
mod containers;
mod fixture;
mod jdk;
mod maven;
mod plain;
mod storage;
