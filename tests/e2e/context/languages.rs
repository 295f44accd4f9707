//! Names lead to the right one of several definitions, in each language.

use super::{check, check_in};
use crate::support::Project;

#[test]
fn python_through_imports_types_and_bases() {
    check(
        r#"
//- src/shop/__init__.py
from .tax import rate as tax_rate
//- src/shop/tax.py
def rate(): ...  # SHOWN
//- src/shop/base.py
class Base:
    def save(self): ...  # SHOWN
//- src/shop/store.py
class Row:
    def close(self): ...  # SHOWN
class Store:
    def rows(self) -> "list[Row]": ...  # SHOWN
//- src/shop/order.py
import shop
from . import base, store as stores
class Order(base.Base):
    def __init__(self):
        self.store = stores.Store()
    def total(self):
        for row in self.store.rows():
            return shop.tax_rate(), self.save(), row.close()  # HERE
//- src/shop/till.py
from shop.order import Order
def ring(order: Order | None):
    return order.total() + 1  # SHOWN
//- tests/test_order.py
from shop.order import Order
def test_total():
    assert Order().total()  # SHOWN
//- src/shop/decoy.py
def rate(): ...  # HIDDEN
class Decoy:
    def save(self): ...  # HIDDEN
    def close(self): ...  # HIDDEN
    def total(self): ...  # HIDDEN
def ring(decoy: Decoy):
    return decoy.total()  # HIDDEN
"#,
    );
}

#[test]
fn rust_through_crates_impls_traits_and_macros() {
    check(
        r#"
//- Cargo.toml
[workspace]
//- base/Cargo.toml
[package]
name = "shop-base"
//- base/src/lib.rs
only_on_unix! { mod store; }
mod more;
pub use store::*;
//- base/src/store.rs
only_on_unix! {
    pub struct Store { pub rows: Vec<Box<crate::more::Row>> } // SHOWN
}
//- base/src/more.rs
pub struct Row;
impl crate::Store {
    pub fn open() -> Result<Self, ()> { todo!() } // SHOWN
}
pub trait Sized2 {
    fn size(&self) -> u8 { 1 } // SHOWN
}
impl Sized2 for Row {}
//- app/src/main.rs
use shop_base::{Store as Shelf};
fn run() -> Result<(), ()> {
    let shelf = Shelf::open()?;
    if let Some(row) = shelf.rows.first() {
        assert_eq!(row.size(), 1); // HERE
    }
}
//- app/src/decoy.rs
struct Store; // HIDDEN
impl Store {
    fn open() {} // HIDDEN
    fn size(&self) {} // HIDDEN
}
"#,
    );
}

#[test]
fn a_missing_method_shows_the_ones_that_exist() {
    check(
        "//- src/lib.rs\nmod cart;\nfn f(cart: &cart::Cart) {\n    cart.sum(); // HERE\n}\n\
         //- src/cart.rs\npub struct Cart; // SHOWN\nimpl Cart {\n    pub fn total(&self) {} // SHOWN\n}\n",
    );
}

#[test]
fn typescript_and_javascript() {
    check(
        r#"
//- lib/index.ts
export * from "./store.js";
export { default as rate } from "./rate";
//- lib/rate.js
export default function taxRate() {} // SHOWN
//- lib/store.ts
import { Base } from "./base";
export class Store extends Base {}
export async function open(): Promise<Store> {} // SHOWN
//- lib/base.ts
export class Base {
  save(): void {} // SHOWN
}
//- app.tsx
import { open, rate } from "./lib";
const run = async () => {
  const store = await open();
  store.save(rate()); // HERE
};
//- decoy.ts
export function rate() {} // HIDDEN
export class Decoy { save() {} } // HIDDEN
"#,
    );
}

#[test]
fn go() {
    check(
        r#"
//- go.mod
module example.com/shop
//- store/store.go
package store
type Store struct { Base }
func Open() (*Store, error) { return nil, nil } // SHOWN
//- store/base.go
package store
type Base struct{}
func (b *Base) Save(n int) {} // SHOWN
//- rate.go
package main
func rate() int { return 1 } // SHOWN
//- main.go
package main
import "example.com/shop/store"
func main() {
	s, _ := store.Open()
	s.Save(rate()) // HERE
}
//- decoy/decoy.go
package decoy
func rate() {} // HIDDEN
func (d Decoy) Save() {} // HIDDEN
"#,
    );
}

#[test]
fn java_through_packages_imports_and_bases() {
    check(
        r#"
//- core/src/main/java/shop/store/Store.java
package shop.store;
public class Store extends Base {
    public static Store open() { return new Store(); } // SHOWN
    public java.util.List<Row> rows() { return null; } // SHOWN
}
//- core/src/main/java/shop/store/Base.java
package shop.store;
class Base {
    public void save(int n) {} // SHOWN
}
//- core/src/main/java/shop/store/Row.java
package shop.store;
public class Row {
    public int size() { return 1; } // SHOWN
}
//- core/src/main/java/shop/tax/Tax.java
package shop.tax;
public class Tax {
    public static int rate() { return 1; } // SHOWN
}
//- core/src/main/java/shop/tax/Duty.java
package shop.tax;
public class Duty {
    public static int levy() { return 1; } // SHOWN
}
//- app/src/main/java/shop/Till.java
package shop;
class Till {
    int fee() { return 1; } // SHOWN
}
//- app/src/main/java/shop/Order.java
package shop;
import static shop.tax.Tax.rate;
import decoy.more.*;
import shop.store.*;
class Order extends Till {
    void total() {
        var store = Store.open();
        store.save(rate() + fee() + store.rows().get(0).size() + shop.tax.Duty.levy()); // HERE
    }
}
//- app/src/test/java/shop/OrderTest.java
package shop;
class OrderTest {
    @Test void adds() { new Order().total(); } // SHOWN
}
//- app/src/main/java/decoy/more/Till.java
package decoy.more;
public class Till {
    int fee() { return 0; } // HIDDEN
}
//- app/src/main/java/decoy/Store.java
package decoy;
public class Store {
    static Store open() { return null; } // HIDDEN
    void save(int n) {} // HIDDEN
    int size() { return 0; } // HIDDEN
    static int rate() { return 0; } // HIDDEN
    static int levy() { return 0; } // HIDDEN
}
"#,
    );
}

#[test]
fn c_and_cpp() {
    check(
        r#"
//- include/rate.h
int rate(void); // SHOWN
//- rate.c
#include "rate.h"
int rate(void) { return 1; } // SHOWN
//- include/store.hpp
namespace shop {
class Store {
public:
  void save(int n); // SHOWN
};
}
//- store.cpp
#include "store.hpp"
namespace shop {
void Store::save(int n) {} // SHOWN
}
//- main.cpp
#include "rate.h"
#include "store.hpp"
void run(shop::Store *store) {
  store->save(rate()); // HERE
}
//- decoy.cpp
static int rate() { return 0; } // HIDDEN
class Decoy { void save(int n) {} }; // HIDDEN
"#,
    );
}

#[test]
fn circles_end() {
    check(
        "//- a.py\nfrom b import *\nclass A(B): ...\nX = Y\nY = X\ndef f(x: X):\n    return f(x).g(A().h(), z)  # HERE\n\
         //- b.py\nfrom a import *\nclass B(A): ...\n",
    );
    check(
        "//- src/lib.rs\npub use a::*;\nmod a { pub use super::*; }\ntype T = Box<T>;\nstruct S;\nimpl Deref for S { type Target = S; }\n\
         fn f(t: T, s: S) { t.g(s.h(), z); } // HERE\n",
    );
}

#[test]
fn installed_dependencies_give_real_signatures() {
    check(
        r#"
//- .venv/lib/python3.12/site-packages/web/__init__.py
from ._api import get
//- .venv/lib/python3.12/site-packages/web/_api.py
def get(url, *, timeout): ...  # SHOWN
def put(url): ...  # HIDDEN
//- app.py
import web
web.get("a", 3)  # HERE
"#,
    );
    let fixture = r#"
//- ../cargo/registry/src/index/left-pad-1.2.0/Cargo.toml
[package]
name = "left-pad"
//- ../cargo/registry/src/index/left-pad-1.2.0/src/lib.rs
pub fn pad(text: &str, width: usize) {} // SHOWN
//- ../cargo/registry/src/index/left-pad-1.3.0/src/lib.rs
pub fn pad() {} // HIDDEN
//- Cargo.lock
[[package]]
name = "left-pad"
version = "1.2.0"
//- src/lib.rs
fn f() { left_pad::pad("a"); } // HERE
"#;
    let project = Project::new(fixture);
    let home = project.scratch.path().join("cargo");
    check_in(&project.with_env("CARGO_HOME", home.to_str().unwrap()), fixture);
}
