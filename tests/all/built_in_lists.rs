//! The built-in lists of `--stop-list`.

use bstr::ByteSlice;

use crate::cases::count;
use crate::sandbox::{ROOT, Sandbox, run};
use crate::words::assert_words;

/// For each list: the language's commonest function words, and some common nouns.
/// The words are model-labelled.
const SAMPLES: &str = "\
afrikaans: die en van in is het nie 'n te wat op vir | huis water kind
albanian: të e në i dhe që një për me nga është nuk | shtëpi ujë qytet
arabic: في من على إلى الى أن ان التي الذي عن مع هذا لا و كان | بيت ماء ذهب دولار يناير علم
armenian: և է որ են էր ու այս մի նա համար հետ | տուն ջուր քաղաք
azerbaijani: və bir bu ilə üçün da də ki o olan | ev su il saat
basque: eta da ez bat du ere izan dira zen baina | etxe ur hiri
bengali: এবং ও এই না করে থেকে যে তার হয় জন্য | বাড়ি জল শহর
catalan: de la i el que a en les els un per amb no és | casa aigua ciutat
chinese: 的 了 是 在 和 不 我 有 他 这 也 都 我们 因为 没有 這 個 我們 因為 沒有 對 還 | 问题 安全 任务 国家 水 問題 任務 國家
croatian: i je u se na da za su od s a ne koji | kuća voda grad
czech: a se v na je že s z o do to i k | dům voda článek zprávy
danish: og i at det er en til af på som for ikke | hus vand by
dutch: de van het een en in is dat op te niet voor | huis water stad
english: the of and to a in is that it was for i | house water time people
esperanto: la de kaj en al estas mi ne ke li por | domo akvo urbo
finnish: ja on ei että se oli hän mutta ovat kun joka | talo vesi kaupunki
french: de la le et les des en un du une que est a à dans | maison eau ville
galician: de a o que e en do da un os non para unha | casa auga cidade
german: der die und in den von zu das mit sich ist nicht | haus wasser zeit
greek: και το να του η της την που με από για τα είναι τους στα ένα όπως ή | σπίτι νερό πόλη
gujarati: છે અને આ એક કે પણ તે માટે પર હતી | ઘર પાણી શહેર
hebrew: של את על לא הוא עם זה כי גם או היא | בית מים עיר נגר
hindi: के है में की और से का को पर यह ने नहीं | घर पानी शहर
hungarian: a az és hogy nem is egy meg de volt ő ők előtt | ház víz cikk
indonesian: yang dan di ke dari ini itu dengan untuk tidak dalam akan pada adalah | rumah air kota hari masalah
italian: di e il la che in a per un è del non | casa acqua città
japanese: の に は を た が で て と し も です | 家 水 学校
korean: 그 이 그리고 그러나 및 또는 수 등 것은 있다 있는 하는 나는 위해 | 집 물 도시 사람 시간
latin: et in est non ad ut cum quod qui sed | domus aqua urbs
lithuanian: ir į kad su iš yra buvo tai o bet aš už dėl prieš jūsų tačiau | namas vanduo miestas
nepali: र छ पनि छन् यो लागि भएको हो तथा थियो | घर पानी समय
norwegian: og i det er på som en til å av for ikke | hus vann by
persian: و در به از که این را با است برای آن یک تا هم می اين يك كه | خانه آب شهر سال مردم
polish: w i się na z nie do to że jest o a | dom woda roku
portuguese: de a o que e do da em um para é com não | casa água cidade
romanian: de și şi în a la cu o din pe că să nu este îți aceștia | casă apă zi
russian: и в не на я что он с а как это по её ещё всё | дом вода город
slovak: a sa v na je že s z o do to aj | dom voda mesto
slovenian: je in v na se da za so ki pa z ne | hiša voda mesto
spanish: de la que el en y a los se del las un por es | casa agua estado
swedish: och i att det som en på är av för med inte sitt | hus vatten stad
tagalog: ang ng sa na mga at ay ito hindi siya | bahay tubig panahon
tajik: ва дар ба аз ки бо ин аст барои он | хона об замон
tamil: ஒரு மற்றும் இந்த என்று இது என அந்த நான் அவர் | வீடு நீர் நகரம்
thai: ที่ และ ของ ใน การ เป็น ได้ มี ไม่ จะ ทำ สำหรับ นำ | บ้าน น้ำ วัน
turkish: bir ve bu da de için ile çok daha ne o olarak değil | ev su şehir
ukrainian: і в у не на що з та я він до це як за але | дім вода місто час рік
urdu: کے میں کی ہے اور سے کا کو نے اس کہ ہیں پر یہ نہیں | گھر پانی شہر وقت لوگ
uzbek: va bu bilan uchun ham bir u edi boʻlgan o‘zi yo'q | uy suv shahar
vietnamese: và của là có được trong cho không với các những một này đã để | nhà nước phố người việc";

struct Sample {
    name: &'static str,
    function_words: &'static str,
    nouns: &'static str,
}

fn parse_samples() -> impl Iterator<Item = Sample> {
    SAMPLES.lines().map(|line| {
        let (name, words) = line.split_once(": ").unwrap();
        let (function_words, nouns) = words.split_once(" | ").unwrap();
        Sample { name, function_words, nouns }
    })
}

#[test]
fn each_list_drops_function_words_and_keeps_nouns() {
    for Sample { name, function_words, nouns } in parse_samples() {
        let text = format!("{function_words} {} {nouns}", function_words.to_uppercase());
        for options in ["-w", "-wl", &format!("-wl --language {name}")] {
            assert_words(&format!("{options} -s {name}"), &text, nouns);
        }
    }
}

#[test]
fn every_available_list_is_tested_and_documented() {
    let error = run("wordcount -s elvish");
    error.assert_usage_error(&["elvish", "en english", "--stop-words"]);
    let error = error.stderr.to_str_lossy();
    let available = error.split_once("the lists are: ").unwrap().1.split_once(';').unwrap().0;
    let available: Vec<_> =
        available.split(", ").filter_map(|names| names.split_once(' ')).collect();
    let names = available.iter().map(|(_, name)| *name);
    assert_eq!(Vec::from_iter(names), Vec::from_iter(parse_samples().map(|sample| sample.name)));
    let manual = std::fs::read_to_string(format!("{ROOT}/docs/words.md")).unwrap().to_lowercase();
    for (code, name) in available {
        assert!(manual.contains(&format!("{name} `{code}`")), "{name} is not in the manual");
    }
}

#[test]
fn a_withdrawn_list_is_refused_with_the_reason() {
    for (name, reason) in [("belarusian", "commonest"), ("mr", "garbled"), ("malay", "nouns")] {
        run(&format!("wordcount -s {name}")).assert_usage_error(&[
            "withdrawn",
            reason,
            "--stop-words",
        ]);
    }
    run("echo кот | wordcount -w --language belarusian").assert_counts("кот 1");
}

#[test]
fn repaired_lists_drop_current_spellings() {
    count("-wl -s greek", "Η γάτα της είναι από τους κήπους").assert_counts("γάτα 1; κήπους 1");
    count("-wl -s romanian", "pâine și lapte şi").assert_counts("lapte 1; pâine 1");
    count("-wl -s lithuanian", "aš iš už namo").assert_counts("namo 1");
    count("-wl -s hungarian", "ő ők előtt ház").assert_counts("ház 1");
    count("-w -s thai", "ทำ สำหรับ แมว").assert_counts("แมว 1");
    count("-s thai", "ทำ ท\u{e4d}า แมว").assert_counts("แมว 1");
}

#[test]
fn english_drops_contractions_with_either_apostrophe() {
    count("-wl -s en", "can't, that's tea").assert_counts("tea 1");
    let contractions = "Can't that's there's what's let's ain't would've who'll don't I'm they've";
    for options in ["", "-w", r#"-e "[\w'’]+""#] {
        let text = format!("{contractions} {} cat", contractions.replace('\'', "’"));
        assert_words(&format!("{options} -s en"), &text, "cat");
    }
    assert_words(r"-e '\w{3,}' -s en", "would let the cat", "would let cat");
}

#[test]
fn chinese_drops_traditional_and_simplified_spellings() {
    count("-w -s zh-TW", "我們沒有問題").assert_counts("問題 1");
    assert_words("-w -s zh", "雖然他們已經從這裡來，但是爲了學校，我们还没有老师", "學校 老师");
}

#[test]
fn lists_are_selected_by_name_or_tag_and_can_be_combined() {
    for name in ["en", "english", "English", "en-GB"] {
        assert_words(&format!("-wl -s {name}"), "The good old sea isn’t long", "good old sea long");
    }
    assert_words("-w -s zh --stop-list japanese", "我们的北京 東京の空", "北京 東京 空");
    let sandbox = Sandbox::new().file("list", "sea").file("f", "The sea Und Sea");
    sandbox.run("wordcount -s en -s de --stop-words list f").assert_counts("Sea 1");
}

#[test]
fn a_list_matches_in_any_case_and_preserves_the_case_of_other_words() {
    count("-w -s en", "The cat and I").assert_counts("cat 1");
    for options in ["", "-w", r"-e '[A-Z]\w*'", "-w --language tr"] {
        count(&format!("{options} -s en"), "The Cat AND I Dog ItS").assert_counts("Cat 1; Dog 1");
    }
    count("-n2 -s en", "Cat AND Dog").assert_counts("Cat Dog 1");
    assert_words("-s de -s tr -s el", "FÜR DAẞ Haus NASIL İçin Της ΕΙΝΑΙ", "Haus");
}

#[test]
fn elided_forms_are_dropped_too() {
    let french = "L’eau jusqu'à lorsqu'il Puisqu'on quoiqu'elle Ç'a d'été mer";
    assert_words("-w --language fr -s fr", french, "eau mer");
    let italian = "d'acqua quest'anno Quell'uomo com'è anch'io s'è un'isola";
    assert_words("-w --language it -s it", italian, "acqua anno uomo isola");
    assert_words(
        "-w --language ca -s ca",
        "L'home d'aigua s'ha porta'ls mira'ns",
        "home aigua porta mira",
    );
    assert_words("-w --language fr -s en", "qu'eau", "qu eau");
}
