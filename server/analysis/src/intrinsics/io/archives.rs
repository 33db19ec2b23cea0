//! `JarFile`, `ZipFile` and their streams.

use model::loader::Root;
use model::{Name, name};

use super::bytes::file_in;
use super::disk::{self, Found};
use super::{File, Io, MAX_LISTED, files, make, model_of, result, sequence, streams};
use crate::intrinsics::{Model, UNMODELLED};
use crate::machine::{Fact, Flow, Invocation, Machine, Native, Stop, Value};

/// `None` if it is not known: an archive may hold a folder of this name.
pub(super) fn look_in(m: &mut Machine<'_>, archive: Root, entry: &str) -> Option<Found> {
    m.record(Fact::Absent);
    File::under(m.world, archive, entry).map(Found::File).or(entry.ends_with(".class").then_some(Found::Missing))
}

fn names_in(m: &mut Machine<'_>, archive: Root) -> Flow<Vec<String>> {
    let names = m.world.entries(archive);
    m.record(Fact::Absent);
    m.charge(names.len());
    if (1..=MAX_LISTED).contains(&names.len()) { Ok(names) } else { Err(Stop::Unmodelled) }
}

fn entry_object(m: &mut Machine<'_>, name: &str) -> Flow<Value> {
    m.modelled(name!("java/util/jar/JarEntry"), Model::Io(Io::Entry(Name::new(name))))
}

pub(super) fn archive(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let (&this, arguments) = call.arguments.split_first().ok_or(Stop::Unmodelled)?;
    if call.name == "<init>" {
        let path = files::path_of(m, arguments[0])?;
        let Some(&[root @ Root::Archive(_), ..]) = disk::roots_at(m, &path).as_deref() else { return UNMODELLED };
        return make(m, call, Io::Archive(root));
    }
    let &Io::Archive(root) = model_of(m, this)? else { return UNMODELLED };
    match (call.name, arguments) {
        ("close", []) => Ok(Value::VOID),
        ("getManifest", []) => result(m, call, Io::Manifest(root)),
        ("getEntry" | "getJarEntry", &[name]) => match look_in(m, root, &m.string(name)?) {
            Some(Found::File(file)) => entry_object(m, &file.entry),
            Some(_) => Ok(Value::NULL),
            None => Ok(Value::Unknown),
        },
        ("entries" | "stream", []) => {
            let entries = names_in(m, root)?.iter().map(|name| entry_object(m, name)).collect::<Flow<_>>()?;
            sequence(m, call.result_class()?, entries)
        }
        ("getInputStream", &[entry]) => {
            let entry = m.dereference(entry)?;
            let &Io::Entry(entry) = model_of(m, entry)? else { return UNMODELLED };
            result(m, call, Io::Input(File { root, entry }))
        }
        _ => UNMODELLED,
    }
}

pub(super) fn entry(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let &Io::Entry(name) = model_of(m, *call.arguments.first().ok_or(Stop::Unmodelled)?)? else { return UNMODELLED };
    match call.name {
        "getName" | "toString" => Ok(m.text(&name)),
        "isDirectory" => Ok(name.ends_with('/').into()),
        "getSize" => Ok(Value::Unknown),
        _ => UNMODELLED,
    }
}

pub(super) fn manifest(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let (&this, arguments) = call.arguments.split_first().ok_or(Stop::Unmodelled)?;
    let &Io::Manifest(root) = model_of(m, this)? else { return UNMODELLED };
    match (call.name, arguments) {
        ("getMainAttributes", []) => result(m, call, Io::Manifest(root)),
        ("getValue", &[header]) => {
            let value = m.world.manifest_header(root, &m.string(header)?).ok_or(Stop::Unmodelled)?;
            m.record(Fact::Absent);
            Ok(m.text(&value))
        }
        _ => UNMODELLED,
    }
}

pub(super) fn archive_stream(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>", &[_, source, ..]) => {
            let archive = file_in(m, source)?.as_archive().ok_or(Stop::Unmodelled)?;
            let mut names = names_in(m, archive)?;
            if m.classes[call.class].name == "java/util/jar/JarInputStream" {
                names.retain(|name| !matches!(name.as_str(), "META-INF/" | "META-INF/MANIFEST.MF"));
            }
            make(m, call, Io::Unzipping { archive, names: names.into(), begun: 0 })
        }
        ("getNextEntry" | "getNextJarEntry", &[this]) => {
            let Io::Unzipping { archive, names, begun } = model_of(m, this)?.clone() else { return UNMODELLED };
            let Some(name) = names.get(begun) else { return Ok(Value::NULL) };
            let entry = entry_object(m, name)?;
            m.set_native(this, Native::Model(Model::Io(Io::Unzipping { archive, names, begun: begun + 1 })))?;
            Ok(entry)
        }
        ("closeEntry", _) => Ok(Value::VOID),
        _ => streams::input(m, call),
    }
}
