#!/usr/bin/env bash
# Unpack openly licensed fonts into FOLDER: those that the script reader and the localizer learn from into train, display
# lettering for the localizer into display, and those on which the reader is checked into check. Needs apt and npm.
set -euo pipefail
mkdir -p "${1:?usage: fetch_fonts.sh FOLDER}"/{train,display,check,packages}
cd "$1/packages"

debian=(
  culmus fonts-{dejavu-core,dejavu-extra,liberation2,freefont-ttf,urw-base35,noto-core,noto-cjk,unifont,paratype,cmu}
  fonts-{linuxlibertine,crosextra-carlito,gfs-neohellenic,gfs-didot,gfs-artemisia,oldstandard,go,clear-sans,play}
  fonts-{arabeyes,kacst,kacst-one,farsiweb,freefarsi,sil-harmattan,sil-lateef,hosny-thabit,ukij-uyghur,nafees,ldco}
  fonts-{lohit-deva,gargi,nakula,sahadeva,sarai,samyak-deva,sil-annapurna,deva-extra,aksharyogini2,arundina}
  fonts-tlwg-{garuda,kinnari,loma,mono,norasi,purisa,sawasdee,typist,umpush,waree}-ttf
  fonts-{nanum,nanum-extra,unfonts-core,unfonts-extra,woowa-bm,lexi-gulim,lexi-saebom,wqy-microhei,wqy-zenhei}
  fonts-{arphic-ukai,ipaexfont-mincho,motoya-l-maruberi,smiley-sans,bpg-georgian,sil-abyssinica,sil-padauk,lao}
  fonts-{khmeros,beng-extra,gujr-extra,guru-extra,meera-inimai,smc-manjari,smc-rachana,gubbi}
  fonts-lohit-{beng-bengali,gujr,guru,knda,orya,taml,telu}
)
google=(
  alex-brush amatic-sc amiri anton archivo arimo baloo-2 bangers barlow-condensed be-vietnam-pro bebas-neue bitter
  cairo chakra-petch cinzel comfortaa cormorant courier-prime dancing-script eb-garamond exo-2 fredoka fustat geologica
  google-sans great-vibes ibm-plex-sans ibm-plex-serif inter josefin-sans jost jua jura kalam lexend lora
  marck-script marhey montserrat nunito noto-kufi-arabic noto-sans-arabic noto-sans-devanagari noto-sans-thai
  open-sans oswald patrick-hand playfair-display press-start-2p quicksand rajdhani raleway readex-pro roboto
  roboto-condensed roboto-mono roboto-slab rubik russo-one saira scheherazade-new special-elite teko ubuntu
  varela-round vt323 mitr athiti pridi niramit mada secular-one
)
subsets=(
  alexandria anuphan baloo-bhaijaan-2 biryani black-han-sans cascadia-code changa fahkwang gaegu gowun-batang halant
  ibm-plex-sans-kr ibm-plex-sans-thai inknut-antiqua itim k2d karma khand lalezar lemonada martel reem-kufi sriracha
  suez-one sunflower yantramanav zain
)
display=(
  abril-fatface alfa-slab-one allura berkshire-swash bungee caveat cedarville-cursive cookie creepster homemade-apple
  im-fell-english kaushan-script la-belle-aurore limelight mr-dafoe orbitron parisienne permanent-marker pinyon-script
  poiret-one righteous rye sacramento satisfy tangerine unifrakturmaguntia yellowtail
)
checked=(el-messiri gothic-a1 mukta taviraj abhaya-libre catamaran chilanka hanuman rasa)

apt-get download -qq "${debian[@]}"
for package in *.deb; do dpkg --extract "$package" "../train/${package%%_*}"; done

unpack() {  # FOLDER PATTERN PACKAGE...
  for archive in $(npm pack --silent "${@:3}"); do
    mkdir -p "../$1/${archive%-*}"
    tar --extract --file "$archive" --directory "../$1/${archive%-*}" --wildcards "$2"
  done
}
unpack train '*.ttf' "${google[@]/#/@expo-google-fonts/}"
unpack train '*.woff' "${subsets[@]/#/@fontsource/}"
unpack display '*.ttf' "${display[@]/#/@expo-google-fonts/}"
unpack check '*.woff' "${checked[@]/#/@fontsource/}"
unpack check '*.woff2' @fontsource-variable/miriam-libre
unpack check '*.ttf' @expo-google-fonts/{mulish,merriweather-sans,m-plus-rounded-1c,playpen-sans}
