mod builds;
mod containers;
mod fixture;
mod jdk;
mod maven;
mod plain;
mod real_containers;
mod storage;
