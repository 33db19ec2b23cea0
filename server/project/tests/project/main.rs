mod fixture;
mod jdk;
mod plain;
mod storage;
