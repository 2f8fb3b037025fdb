use std::{
    env,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;

/// Where sidx keeps its own files.
pub(crate) struct Folders {
    pub(crate) index: Option<PathBuf>,
    pub(crate) data: Option<PathBuf>,
    pub(crate) config_file: Option<PathBuf>,
}

impl Folders {
    pub(crate) fn of_user() -> Self {
        let base = etcetera::choose_base_strategy().ok();
        let var = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        Self {
            index: var("SIDX_INDEX").or_else(|| Some(base.as_ref()?.cache_dir().join("sidx"))),
            data: var("SIDX_DATA").or_else(|| Some(base.as_ref()?.data_dir().join("sidx"))),
            config_file: var("SIDX_CONFIG")
                .or_else(|| Some(base.as_ref()?.config_dir().join("sidx/config.toml"))),
        }
    }

    pub(crate) fn under(state: &Path) -> Self {
        let [index, data, config_file] =
            ["index", "data", "config.toml"].map(|name| Some(state.join(name)));
        Self { index, data, config_file }
    }
}
