//! Links the program at a fixed address. Relocating it takes a millisecond, in each of the two
//! processes of a run that should be over in twenty.

fn main() {
    let is = |name, value: &str| std::env::var(name).is_ok_and(|given| given == value);
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
