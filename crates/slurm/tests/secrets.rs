//! Which parts of a text are masked.

use gresmap_slurm::secrets::{MASK, Syntax, mask_command, mask_secrets};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

/// In each expected text, `§` stands for the mask.
#[track_caller]
fn assert_masked(syntax: Syntax, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(
            mask_secrets(text, syntax),
            expected.replace('§', MASK),
            "{text}"
        );
    }
}

#[test]
fn masks_values_in_any_spelling() {
    assert_masked(
        Syntax::Config,
        &[
            ("JobCompPass=abc", "JobCompPass=§"),
            ("jobcomppass = abc\r\nA=b", "jobcomppass = §\r\nA=b"),
            ("StoragePass=\"a b=c\" StorageUser", "StoragePass=§ §"),
            (
                "JobCompPass=a b c JobCompUser=x",
                "JobCompPass=§ § JobCompUser=x",
            ),
            ("JobCompPass=a Foo=b", "JobCompPass=§ §"),
            ("JobCompPass=a#b c", "JobCompPass=§#§"),
            ("JobCompPass=\"a #b\"", "JobCompPass=§ #§"),
            ("JobCompPass=a\\#b", "JobCompPass=§"),
            ("JobCompPass==a", "JobCompPass=§"),
            ("#JobCompPass=abc", "#JobCompPass=§"),
            ("JobCompPass abc", "JobCompPass §"),
            ("JobCompPass-abc", "JobCompPass-§"),
            ("JobCompPassabc", "JobCompPass§"),
            ("JobCompPass_old=abc", "JobCompPass_old=§"),
            ("JobCompPassScript=/a", "JobCompPassScript=/a"),
            ("JobCompPass:abc", "JobCompPass:§"),
            ("JobCompPsas=abc", "JobCompPsas=§"),
            ("AcountingStoragePas=abc", "AcountingStoragePas=§"),
            ("DB_PASSWORD2=abc", "DB_PASSWORD2=§"),
            ("JobCredentialPrivateKey=abc", "JobCredentialPrivateKey=§"),
            ("  \"password\": \"abc\"", "  \"password\": §"),
            (
                "AccountingStoragePass   = abc",
                "AccountingStoragePass   = §",
            ),
        ],
    );
}

#[test]
fn masks_values_that_span_lines() {
    assert_masked(
        Syntax::Config,
        &[
            (
                "JobCompPass=a\\\nb\\\nc\nA=b",
                "JobCompPass=§\\\n§\\\n§\nA=b",
            ),
            ("JobCompPass=\\\n  abc", "JobCompPass=\\\n  §"),
            ("JobCompPass \\\n=abc", "JobCompPass \\\n=§"),
            ("JobCompPass=\nabc", "JobCompPass=\n§"),
            ("JobCompPass=\"a\nb\"", "JobCompPass=§\n§"),
            ("#JobCompPass=a\\\n#b", "#JobCompPass=§\\\n#§"),
            ("#JobCompPass=a\\\nFoo=b", "#JobCompPass=§\\\nFoo=b"),
            (
                "JobCompPass=a \\\n JobCompUser=x",
                "JobCompPass=§ \\\n JobCompUser=x",
            ),
        ],
    );
}

#[test]
fn masks_list_items_urls_and_logs() {
    assert_masked(
        Syntax::Config,
        &[
            ("AuthInfo=password=a,b,ttl=60", "AuthInfo=password=§,ttl=60"),
            (
                "AuthAltParameters=jwt_key=a,disable_token_creation",
                "AuthAltParameters=jwt_key=§,disable_token_creation",
            ),
            (
                "JobCompParams=\"a=1,sasl.password=a b\"",
                "JobCompParams=\"a=1,sasl.password=§\"",
            ),
            (
                "JobCompLoc=http://user:a@b@host:9200/x",
                "JobCompLoc=http://§@host:9200/x",
            ),
            (
                "JobCompLoc=http://user:a b@host",
                "JobCompLoc=http://§ §@host",
            ),
            (
                "JobCompLoc=http://host/?token=abc",
                "JobCompLoc=http://host/?token=§",
            ),
            (
                "$ SLURM_JWT=abc scontrol show node",
                "$ SLURM_JWT=§ scontrol show node",
            ),
            ("Bearer eyJhbGciOiJIUzI1NiJ9.e30.x-y z", "Bearer § z"),
            (
                "error: Parse error in file x line 2: \"JobCompPass=a b\"",
                "error: Parse error in file x line 2: \"JobCompPass=§\"",
            ),
        ],
    );
}

#[test]
fn keeps_what_answers_need() {
    for text in [
        "NodeName=compass[1-2] Features=secret Gres=token:4 Weight=1",
        "TrackWCKey=no",
        "JobCompPassScript=/bin/pass JobCompPort=3306 JobCompHost=db",
        "StoragePort=3306",
        "#JobCompPass=\nSelectType=select/cons_tres",
        "AccountingStoragePass   = (null)",
        "AuthAltTypes=auth/jwt",
        "   AllocTRES=cpu=4,license/token=2,gres/gpu=1",
        "JobCompLoc=http://host:9200/slurm # admin@example.org",
        "error: Parsing error at unrecognized key: RealMemroy",
        "Vulnerability Spec store bypass: Mitigation",
        "pass01: GPU 0: NVIDIA A100",
    ] {
        assert_eq!(mask_secrets(text, Syntax::Config), text);
    }
    let suppression = "JobCompPass=a # gresmap: allow unknown-key";
    assert!(mask_secrets(suppression, Syntax::Config).ends_with("allow unknown-key"));
}

#[test]
fn masks_one_word_of_a_command() {
    assert_masked(
        Syntax::Shell,
        &[
            (
                "sbatch --export=ALL,HF_TOKEN=abc --gpus=2",
                "sbatch --export=ALL,HF_TOKEN=§ --gpus=2",
            ),
            ("export API_KEY='a b'; srun x", "export API_KEY=§; srun x"),
            (
                "sbatch --wrap 'x --password abc' -N2",
                "sbatch --wrap 'x --password §' -N2",
            ),
            ("export TOKEN=$(cat file)", "export TOKEN=$(cat file)"),
        ],
    );
    assert_eq!(mask_command("srun --wckey=a -n2"), "srun --wckey=a -n2");
}

proptest! {
    #![proptest_config(build_seeded_config(5000))]

    #[test]
    fn masking_keeps_the_lines_of_any_text(
        text in "(JobCompPass|token|x://|eyJ|ttl|CPUs|SLURM_JWT|é|\u{a0}|[ =:,#\"'@a\\\\\r\n-]){0,14}",
    ) {
        for syntax in [Syntax::Config, Syntax::Shell] {
            let masked = mask_secrets(&text, syntax);
            prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        }
    }
}

#[test]
fn secret_arguments_of_commands_are_masked() {
    use gresmap_slurm::secrets::{MASK, mask_command};
    for command in [
        "srun python train.py --api-key swordfish --epochs 3",
        "srun ./fetch --hf-token swordfish",
        "curl -H \"Authorization: Bearer swordfish\" https://example.org",
        "wandb login swordfish",
    ] {
        assert_eq!(mask_command(command), command.replace("swordfish", MASK));
    }
    for command in [
        "./list --sort-key name",
        "wandb login --relogin",
        "./run --no-token -v",
    ] {
        assert_eq!(mask_command(command), command);
    }
}
