//! The tables of MIG profiles, and the placement of instances.

use gresmap_hardware::Gpu;
use gresmap_hardware::mig::{
    MIG_TABLES, MigLayout, MigSupport, MigTable, ModelHint, ProfileName, ProfileRequest,
    check_profile, count_required_gpus,
};
use itertools::Itertools;

fn create_gpu(name: &str) -> Gpu {
    Gpu {
        name: Some(name.to_owned()),
        ..Gpu::default()
    }
}

/// `names` are separated by spaces.
fn fit_profiles(gpu_name: &str, names: &str) -> Result<MigLayout, String> {
    let create_request = |name| ProfileRequest::new(ProfileName::parse(name).unwrap(), 1);
    let requests: Vec<_> = names.split(' ').map(create_request).collect();
    let table = create_gpu(gpu_name).find_mig_table().unwrap();
    MigLayout::from_requests(table, &requests).map_err(|error| error.to_string())
}

#[test]
fn a_gpu_name_selects_its_table() {
    for (name, expected) in [
        ("NVIDIA A30", "A30"),
        ("A100-SXM4-40GB", "A100 40 GB"),
        ("NVIDIA A100 80GB PCIe", "A100 80 GB"),
        ("NVIDIA H100 PCIe", "H100 80 GB"),
        ("NVIDIA H100 NVL", "H100 NVL 94 GB"),
        ("NVIDIA GH200 480GB", "GH200 96 GB"),
        ("NVIDIA H200 NVL", "H200"),
        ("NVIDIA B200", "B200"),
        ("NVIDIA GB200", "GB200"),
    ] {
        assert_eq!(create_gpu(name).find_mig_table().unwrap().title, expected);
    }
    for name in [
        "NVIDIA GH200 144G HBM3e",
        "NVIDIA A100-SXM...",
        "NVIDIA H800",
    ] {
        assert_eq!(create_gpu(name).find_mig_support(), MigSupport::Unknown);
    }
    let support = create_gpu("NVIDIA L40S").find_mig_support();
    assert_eq!(support, MigSupport::Unsupported);
}

#[test]
fn a_gpu_holds_as_many_instances_as_the_user_guide_says() {
    for table in &MIG_TABLES {
        let profiles = table.profiles.iter();
        let counts = profiles.map(|profile| MigLayout::fill(table, profile).instances().len());
        let expected: &[usize] = match table.title {
            "A30" => &[4, 1, 2, 1, 1],
            _ => &[7, 1, 4, 3, 2, 1, 1],
        };
        assert_eq!(counts.collect_vec(), expected, "{}", table.title);
    }
}

#[test]
fn instances_move_to_make_room() {
    let layout = fit_profiles(
        "NVIDIA H200",
        "1c.3g.71gb 2c.3g.71gb 2g.35gb 1g.18gb 1g.18gb",
    );
    let layout = layout.unwrap();
    let starts = layout.instances().iter().map(|item| item.start_slot);
    assert_eq!(starts.collect_vec(), [0, 2, 3, 4]);
    assert_eq!(layout.instances()[3].partial_slices, [2, 1]);
}

#[test]
fn an_impossible_layout_has_a_reason() {
    for (names, expected) in [
        ("1g.5gb", "has no profile `1g.5gb`"),
        ("4g.40gb 4g.40gb", "need 8 compute slices"),
        ("3g.40gb 3g.40gb 1g.10gb", "need 9 memory slots"),
        ("1g.10gb+me 1g.10gb+me", "media engines"),
        ("4c.3g.40gb", "no compute instance"),
        (
            "1c.4g.40gb 4g.40gb",
            "every slot at which `4g.40gb` can start",
        ),
    ] {
        let message = fit_profiles("NVIDIA H100 PCIe", names).unwrap_err();
        assert!(message.contains(expected), "{names}: {message}");
    }
}

#[test]
fn the_gpu_count_bound_is_exact_for_one_gpu() {
    let check_table = |table: &'static MigTable| {
        for size in 1..=5 {
            for profiles in table.profiles.iter().combinations_with_replacement(size) {
                let requests = profiles
                    .iter()
                    .map(|item| ProfileRequest::new(item.name, 1));
                let requests = requests.collect_vec();
                let fits = MigLayout::from_requests(table, &requests).is_ok();
                assert_eq!(
                    count_required_gpus(table, &requests) == 1,
                    fits,
                    "{requests:?}"
                );
            }
        }
    };
    MIG_TABLES[..2].iter().for_each(check_table);
}

#[test]
fn a_type_is_reported_only_if_its_profile_cannot_exist() {
    let can_exist = |gres_type: &str| {
        ProfileName::find_in(gres_type)
            .is_none_or(|(name, label)| check_profile(name, &ModelHint::from_label(label)).is_ok())
    };
    let valid_types = "a100 1g.10gb+me 1c.3g.40gb nvidia_a100_3g.39gb nvidia_h100_80gb_hbm3_1g.20gb \
        2g.12gb+me nvidia_h100_nvl_3g.47gb 1g.24gb+me.all 2g.48gb+gfx 3g.135gb h800_1g.10gb \
        nvidia_gh200_144g_hbm3e_3g.72gb nvidia_rtx_pro_6000_blackwell_server_edition_1g.24gb 1G.5GB";
    for gres_type in valid_types.split(' ') {
        assert!(can_exist(gres_type), "{gres_type}");
    }
    for gres_type in [
        "5g.50gb",
        "3g.10gb",
        "a100_1g.18gb",
        "4c.3g.40gb",
        "3g.40gb+me",
    ] {
        assert!(!can_exist(gres_type), "{gres_type}");
    }
}
