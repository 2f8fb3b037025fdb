//! Which shared files make sessions related.

use crate::fixture::{Claude, Home};

#[test]
fn scratch_files_count_for_nothing_but_a_project_in_a_temporary_folder_does() {
    for (cwd, scratch) in [
        ("/app", "/tmp/out.txt"),
        ("/tmp/app", "/tmp/other/out.txt"),
        ("/app", "/private/var/folders/zz/1x/T/out.txt"),
        (r"C:\app", r"C:\Users\dev\AppData\Local\Temp\out.txt"),
    ] {
        let home = Home::new();
        let at = |id, day| Claude::new(id).with("cwd", cwd).on_day(day);
        home.save(&at("s", 1).read(scratch).read("z.rs"));
        home.save(&at("peer", 2).read("z.rs"));
        home.save(&at("peer2", 3).read("z.rs"));
        home.save(&at("stranger", 4).read(scratch));
        assert_eq!(
            home.rows(&["related", "s"], "session_id score"),
            ["peer2 0.5", "peer 0.5", "stranger 0.0"],
            "{scratch}"
        );
    }
}
