//! Builds the files that Blender cannot export.

use std::fs::File;
use std::io::Write;

use bytemuck::Pod;

#[derive(Clone)]
enum Node {
    Block(Vec<u8>),
    Group(Vec<Node>),
}

/// An object or a property: its header, which its parent stores, and its contents.
#[derive(Clone)]
pub struct Item(Vec<u8>, Node);

pub trait Value: Pod {
    const TYPE: u32;
}

impl Value for i8 {
    const TYPE: u32 = 2;
}

impl Value for i32 {
    const TYPE: u32 = 6;
}

impl Value for f32 {
    const TYPE: u32 = 10;
}

impl Value for f64 {
    const TYPE: u32 = 11;
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn text(text: &str) -> Vec<u8> {
    [&words(&[text.len() as u32]), text.as_bytes()].concat()
}

/// An array property on one of the archive's samplings, with `[samples, first changed, last changed]`.
pub fn sparse<T: Value>(name: &str, sampling: u32, counts: [u32; 3], stored: &[&[T]]) -> Item {
    let header = [words(&[0x130A | T::TYPE << 4]), words(&counts), words(&[sampling]), text(name)].concat();
    let values = |values: &[T]| Node::Block([&[0; 16], bytemuck::cast_slice(values)].concat());
    Item(header, Node::Group(stored.iter().flat_map(|sample| [values(sample), Node::Block(Vec::new())]).collect()))
}

pub fn array<T: Value>(name: &str, sampling: u32, samples: &[&[T]]) -> Item {
    sparse(name, sampling, [samples.len() as u32, 1, samples.len() as u32 - 1], samples)
}

fn contents(items: Vec<Item>, hash_bytes: usize) -> Vec<Node> {
    let (headers, mut nodes): (Vec<_>, Vec<_>) = items.into_iter().map(|item| (item.0, item.1)).unzip();
    nodes.push(Node::Block([headers.concat(), vec![0; hash_bytes]].concat()));
    nodes
}

pub fn compound(name: &str, properties: Vec<Item>) -> Item {
    Item([words(&[8]), text(name)].concat(), Node::Group(contents(properties, 0)))
}

pub fn object(name: &str, kind: &str, properties: Vec<Item>, children: Vec<Item>) -> Item {
    let header = [text(name), vec![0xFF], text(&format!("schema=AbcGeom_{kind}_v1"))].concat();
    Item(header, Node::Group([vec![Node::Group(contents(properties, 0))], contents(children, 32)].concat()))
}

/// Each sampling is a cycle and its times. They are numbered from 1, after the default.
pub fn archive(samplings: &[(f64, &[f64])], objects: Vec<Item>) -> Vec<u8> {
    let sampling = |&(cycle, times): &(f64, &[f64])| {
        [&[0; 4][..], &cycle.to_le_bytes(), &words(&[times.len() as u32]), bytemuck::cast_slice(times)].concat()
    };
    let samplings = [(1.0, &[0.0][..])].iter().chain(samplings).flat_map(sampling).collect();
    let mut root = Vec::from([words(&[0]), words(&[10805]), vec![], samplings, vec![]].map(Node::Block));
    root.insert(2, object("", "", vec![], objects).1);
    let mut bytes = b"Ogawa\xFF\0\x01--root--".to_vec();
    let root = write(&Node::Group(root), &mut bytes);
    bytes[8..16].copy_from_slice(&root.to_le_bytes());
    bytes
}

fn write(node: &Node, bytes: &mut Vec<u8>) -> u64 {
    let (flag, count, body) = match node {
        Node::Block(block) => (1 << 63, block.len(), block.clone()),
        Node::Group(nodes) => {
            (0, nodes.len(), nodes.iter().flat_map(|node| write(node, bytes).to_le_bytes()).collect())
        }
    };
    let offset = bytes.len() as u64;
    bytes.extend([&(count as u64).to_le_bytes()[..], &body].concat());
    flag | offset
}

pub fn file(bytes: &[u8]) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}
