//! Each fixture has decoys of the same name, and each test lists every call that may be found.

use super::{Project, edges, warnings};
use crate::{Graph, Relation::*};

fn graph_of(files: &[(&str, &str)]) -> Graph {
    let graph = Project::with(files).graph();
    assert_eq!(warnings(&graph), [""; 0]);
    graph
}

#[test]
fn rust_calls_follow_crates_modules_and_types() {
    let graph = graph_of(&[
        ("db/Cargo.toml", "[package]\nname = 'shop-db'"),
        ("db/src/lib.rs", "mod table; pub use table::{Table, open};"),
        (
            "db/src/table.rs",
            "pub struct Table { rows: Vec<Row> }
             pub struct Row;
             impl Row { fn get(&self) {} }
             impl Table {
                 pub fn get(&self) { self.rows.iter().for_each(|row| row.get()) }
                 pub fn rows(&self) {}
             }
             pub fn open() -> Result<Table, ()> { todo!() }",
        ),
        (
            "app/main.rs",
            "mod other;
             use shop_db::{self as db, Table};
             fn open() {}
             fn by_result() { let table = db::open().unwrap(); table.get(); }
             fn by_parameter(table: &Option<Table>) { if let Some(t) = table { t.rows() } }
             fn by_value() { [1].map(other::helper); }
             fn shadowed(open: fn()) { open() }
             fn foreign(map: std::fs::File) { map.rows(); mystery().get(); }",
        ),
        (
            "app/other.rs",
            "pub fn helper() { super::open() } mod tests { use super::*; fn t() { helper() } }",
        ),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "app/main.rs#by_parameter -> db/src/table.rs#Table.rows",
            "app/main.rs#by_result -> db/src/table.rs#Table.get",
            "app/main.rs#by_result -> db/src/table.rs#open",
            "app/other.rs#helper -> app/main.rs#open",
            "app/other.rs#tests.t -> app/other.rs#helper",
            "db/src/table.rs#Table.get -> db/src/table.rs#Row.get",
        ]
    );
    assert!(
        edges(&graph, References).contains(&"app/main.rs#by_value -> app/other.rs#helper".into())
    );
    assert!(edges(&graph, Imports).contains(&"app/main.rs -> db/src/table.rs#Table".into()));
}

#[test]
fn rust_patterns_give_types_and_variables_hide_no_modules() {
    let graph = graph_of(&[(
        "lib.rs",
        "mod parse { pub fn run() {} }
             struct Init; impl Init { fn run(&self) {} }
             struct WorkTree; impl WorkTree { fn run(&self) {} }
             enum Command { Start(Init), Scan { tree: WorkTree } }
             trait Shout { fn shout(&self); } impl Shout for str { fn shout(&self) {} }
             fn tuple(c: Command) { match c { Command::Start(x) => x.run(), _ => {} } }
             fn named(c: Command) { if let Command::Scan { tree } = c { tree.run() } }
             fn hinted() { let (work_tree, other) = pair(); work_tree.run(); other.run() }
             fn module(parse: &str) { parse::run(); parse.shout() }",
    )]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "lib.rs#hinted -> lib.rs#WorkTree.run",
            "lib.rs#module -> lib.rs#Shout.shout",
            "lib.rs#module -> lib.rs#parse.run",
            "lib.rs#named -> lib.rs#WorkTree.run",
            "lib.rs#tuple -> lib.rs#Init.run"
        ]
    );
}

#[test]
fn rust_macro_arguments_and_traits_count() {
    let graph = graph_of(&[(
        "lib.rs",
        r#"trait Shape { fn get(&self) -> u8; }
           struct Disc;
           impl Shape for Disc { fn get(&self) -> u8 { 1 } }
           impl Disc { fn new<T>() -> Self { Disc } }
           fn total() {}
           macro_rules! twice { () => { total() } }
           fn generic<S: Shape>(shape: S) { assert!(shape.get() > 0, "total()"); }
           fn nested() { json!({ "a": [format!("{}", Disc::new::<u8>().get())] }); twice!(); }"#,
    )]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "lib.rs#generic -> lib.rs#Shape.get",
            "lib.rs#nested -> lib.rs#Disc.get",
            "lib.rs#nested -> lib.rs#Disc.new",
            "lib.rs#nested -> lib.rs#twice!",
            "lib.rs#twice! -> lib.rs#total",
        ]
    );
    assert_eq!(edges(&graph, Inherits), ["lib.rs#Disc -> lib.rs#Shape"]);
    assert_eq!(edges(&graph, DispatchesTo), ["lib.rs#Shape.get -> lib.rs#Disc.get"]);
}

#[test]
fn python_calls_follow_packages_bases_and_fields() {
    let graph = graph_of(&[
        ("src/shop/__init__.py", "from .base import *"),
        (
            "src/shop/base.py",
            "
class Base:
    def __init__(self): pass
    def get(self): pass
    def recalculate(self): pass
def helper(): pass
",
        ),
        (
            "src/shop/cart.py",
            "
from . import base
class Cart(base.Base):
    def __init__(self):
        super().__init__()
        self.parent = base.Base()
    def get(self): self.parent.get()
    def helper(self): self.get(); helper()
",
        ),
        (
            "tests/use.py",
            "
import os, shop.cart
from shop import helper as aid
def annotated(cart: shop.cart.Cart | None): cart.get()
def aliased(): aid()
def shadowed(aid): aid()
def guessed(thing): thing.recalculate(); thing.get()
def foreign(): os.recalculate()
",
        ),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "src/shop/cart.py#Cart.__init__ -> src/shop/base.py#Base",
            "src/shop/cart.py#Cart.__init__ -> src/shop/base.py#Base.__init__",
            "src/shop/cart.py#Cart.get -> src/shop/base.py#Base.get",
            "src/shop/cart.py#Cart.helper -> src/shop/cart.py#Cart.get",
            "tests/use.py#aliased -> src/shop/base.py#helper",
            "tests/use.py#annotated -> src/shop/cart.py#Cart.get",
            "tests/use.py#guessed -> src/shop/base.py#Base.recalculate",
        ]
    );
    assert_eq!(edges(&graph, Inherits), ["src/shop/cart.py#Cart -> src/shop/base.py#Base"]);
}

#[test]
fn typescript_calls_follow_exports_types_and_components() {
    let graph = graph_of(&[
        ("lib/package.json", r#"{ "name": "@shop/lib" }"#),
        (
            "lib/src/index.ts",
            "export { default as Store } from './store.js'; export * from './tax';",
        ),
        ("lib/src/store.ts", "export default class Store { get(): void {} }"),
        ("lib/src/tax.ts", "export const tax = (n: number) => n; export const api = { get() {} };"),
        (
            "app/view.tsx",
            "import { Store, tax, api } from '@shop/lib';
             class Cart {
                 constructor(private store: Store) {}
                 get = () => this.store.get();
             }
             function Price() { api.get(); return <b>{tax(1)}</b>; }
             const Page = ({ tax }) => { tax(); new Map().get(1); return <Price />; };",
        ),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "app/view.tsx#Cart.get -> lib/src/store.ts#Store.get",
            "app/view.tsx#Page -> app/view.tsx#Price",
            "app/view.tsx#Price -> lib/src/tax.ts#api.get",
            "app/view.tsx#Price -> lib/src/tax.ts#tax",
        ]
    );
}

#[test]
fn javascript_calls_follow_require_prototypes_and_globals() {
    let graph = graph_of(&[
        ("math.cjs", "function twice() {} module.exports = { double: twice, half() {} };"),
        ("one.js", "module.exports = function () {};"),
        (
            "main.jsx",
            "const { double } = require('./math'), math = require('./math'), one = require('./one');
             function Queue() {}
             Queue.prototype.push = function () { double(); };
             function main() { new Queue().push(); math.half(); one(); banner(); }",
        ),
        ("page/a.js", "function banner() {}"),
        ("page/b.js", "function show() { banner(); [].push(1); }"),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "main.jsx#Queue.push -> math.cjs#twice",
            "main.jsx#main -> main.jsx#Queue",
            "main.jsx#main -> main.jsx#Queue.push",
            "main.jsx#main -> math.cjs#half",
            "main.jsx#main -> one.js#default",
            "page/b.js#show -> page/a.js#banner",
        ]
    );
}

#[test]
fn go_calls_follow_packages_receivers_and_embedding() {
    let graph = graph_of(&[
        ("go.mod", "module example.com/shop\n"),
        (
            "db/db.go",
            "package db\ntype DB struct{ conn }\nfunc Open() (*DB, error) { return dial() }\n",
        ),
        (
            "db/conn.go",
            "package db\ntype conn struct{}\nfunc (c *conn) Close() {}\nfunc dial() {}\n",
        ),
        (
            "main.go",
            r#"package main
               import ("os"; "example.com/shop/db")
               type App struct{ all []*db.DB }
               func dial() {}
               func Open() {}
               func (a App) Stop() { for _, d := range a.all { d.Close() } }
               func main() { d, _ := db.Open(); d.Close(); App{}.Stop() }
               func foreign() { f, _ := os.Open("x"); f.Close() }
            "#,
        ),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "db/db.go#Open -> db/conn.go#dial",
            "main.go#App.Stop -> db/conn.go#conn.Close",
            "main.go#main -> db/conn.go#conn.Close",
            "main.go#main -> db/db.go#Open",
            "main.go#main -> main.go#App.Stop",
        ]
    );
    assert_eq!(edges(&graph, Imports), ["main.go -> db/conn.go", "main.go -> db/db.go"]);
}

#[test]
fn java_calls_follow_packages_fields_and_interfaces() {
    let graph = graph_of(&[
        ("db/Repo.java", "package shop.db; public interface Repo { void add(int n); }"),
        (
            "db/Sql.java",
            "package shop.db;
             public class Sql implements Repo {
                 public Sql() {}
                 public void add(int n) { add(n, 0); log(); }
                 void add(int n, int m) {}
                 public static void log() {}
             }",
        ),
        (
            "App.java",
            "package shop;
             import java.util.*; import shop.db.*; import static shop.db.Sql.log;
             class App extends Thread {
                 private Repo repo;
                 void field() { repo.add(1); log(); }
                 void local() { var sql = new Sql(); sql.add(1); }
                 void foreign(List<Repo> all) { all.add(null); }
             }",
        ),
    ]);
    assert_eq!(
        edges(&graph, Calls),
        [
            "App.java#App.field -> db/Repo.java#Repo.add",
            "App.java#App.field -> db/Sql.java#Sql.log",
            "App.java#App.local -> db/Sql.java#Sql",
            "App.java#App.local -> db/Sql.java#Sql.add",
            "App.java#App.local -> db/Sql.java#Sql.constructor",
            "db/Sql.java#Sql.add -> db/Sql.java#Sql.log",
        ]
    );
    assert_eq!(edges(&graph, DispatchesTo), ["db/Repo.java#Repo.add -> db/Sql.java#Sql.add"]);
}

#[test]
fn cycles_of_imports_and_bases_end() {
    let graph = graph_of(&[
        ("a.py", "from b import *\nfrom b import x\nclass A(B):\n  def f(self): x(); self.g()"),
        ("b.py", "from a import *\nfrom a import x\nclass B(A):\n  def g(self): self.h(); y()"),
    ]);
    assert_eq!(edges(&graph, Calls), ["a.py#A.f -> b.py#B.g"]);
}
